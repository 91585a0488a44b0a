"""The Payment tab: recruitment ids, the comparison with Prolific's export, and the purge of the ids."""

from collections import Counter
from typing import Any
from urllib.parse import quote

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from surveys.admin.pages import confirm, render_page, reporting, study_page, study_url
from surveys.errors import USER_ERRORS
from surveys.models import Study
from surveys.recruitment.erasure import purge_ids

MAX_EXPORT_MB = 100
ACCOUNTS_PER_PAGE = 100


class ExportForm(forms.Form):
    export = forms.FileField(
        label="Prolific’s export",
        help_text="The file that “Download demographic data” gives on the study’s page there. It is not stored.",
    )

    def clean_export(self) -> Any:
        from surveys.recruitment.prolific import read_submissions

        upload = self.cleaned_data["export"]
        if upload.size > MAX_EXPORT_MB << 20:
            raise forms.ValidationError(f"The file is larger than the limit of {MAX_EXPORT_MB} MB.")
        try:
            return read_submissions(upload.read(), upload.name)
        except USER_ERRORS as error:
            raise forms.ValidationError(str(error)) from error


@study_page("payment/", "payment", tab="Payment", order=47)
def payment(request: HttpRequest, study: Study) -> HttpResponse:
    from surveys.recruitment.payment import accounts_of, payment_lists, reconcile

    accounts, search = accounts_of(study), request.GET.get("q", "").strip()
    listed = [each for each in accounts if search.lower() in f"{each.recruitment_id} {each.participant}".lower()]
    form = ExportForm(request.POST, request.FILES) if request.method == "POST" else ExportForm()
    context = {
        "form": form,
        "known": len(accounts),
        "completed": sum(account.completed for account in accounts),
        "search": search,
        "page": Paginator(listed, ACCOUNTS_PER_PAGE).get_page(request.GET.get("page")),
    }
    if form.is_valid():
        matches = reconcile(accounts, form.cleaned_data["export"])
        lists = payment_lists(matches)
        context |= {
            "findings": Counter(match.finding for match in matches).most_common(),
            "to_check": [match for match in matches if match.advice],
            "approve": lists["approve.txt"],
            "bonuses": lists["bonuses.txt"],
            "comparison": f"data:text/csv;charset=utf-8,{quote(lists['comparison.csv'])}",
        }
    return render_page(request, study, "admin/surveys/payment.html", context)


@study_page("payment/ids.csv", "recruitment_ids")
def recruitment_ids(request: HttpRequest, study: Study) -> HttpResponse:
    from surveys.recruitment.payment import accounts_of, ids_table

    headers = {"Content-Disposition": f'attachment; filename="{study.slug}-ids.csv"'}
    return HttpResponse(ids_table(accounts_of(study)), "text/csv; charset=utf-8", headers=headers)


@study_page("payment/purge/", "purge_ids")
def purge(request: HttpRequest, study: Study) -> HttpResponse:
    back = study_url(study, "payment")
    if request.method != "POST":
        detail = "The answers stay, and can no longer be traced to anyone. Pay everyone first: this cannot be undone."
        return confirm(request, study, "Delete every recruitment id of this study?", detail, "Delete the ids", back)
    with reporting(request):
        messages.success(request, f"Recruitment ids deleted: {purge_ids(study):,}.")
    return redirect(back)
