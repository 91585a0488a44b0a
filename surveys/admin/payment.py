"""The Payment tab: who is owed what, the comparison with Prolific's record, and the purge of the ids."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from surveys.admin.pages import confirm, download, render_page, reporting, study_page, study_url
from surveys.admin.prolific_token import has_token
from surveys.errors import USER_ERRORS, StudyError
from surveys.models import Study
from surveys.recruitment.accounts import accounts_of, accounts_table, bonus_list, doubt_about, record_paid_list
from surveys.recruitment.earnings import apply_top_ups, money, top_ups
from surveys.recruitment.erasure import purge_ids, purge_warning
from surveys.recruitment.prolific.comparison import APPROVE, compare, comparison_table, owed_a_bonus
from surveys.recruitment.prolific.drafts import linked_id
from surveys.recruitment.prolific.submissions import read_export, store_submissions

CSV = "text/csv; charset=utf-8"
MAX_EXPORT_MB = 100
ACCOUNTS_PER_PAGE = 100


class ExportForm(forms.Form):
    export = forms.FileField(
        label="Prolific’s export",
        help_text="The file that “Download demographic data” gives on the study’s page there. "
        "Only its ids, statuses and codes are kept.",
    )


@study_page("payment/", "payment", tab="Payment", order=47)
def payment(request: HttpRequest, study: Study) -> HttpResponse:
    form = ExportForm(request.POST, request.FILES) if request.method == "POST" else ExportForm()
    if form.is_valid():
        try:
            for note in _store_export(study, form.cleaned_data["export"]):
                messages.warning(request, note)
            return redirect(request.path)
        except USER_ERRORS as error:
            form.add_error("export", str(error))
    accounts, matches, search = accounts_of(study), compare(study), request.GET.get("q", "").strip()
    listed = [each for each in accounts if search.lower() in f"{each.recruitment_id} {each.participant}".lower()]
    owed = owed_a_bonus(matches) if matches else [each for each in accounts if each.owed_cents]
    payments = study.bonus_payments.annotate(people=Count("bonuses"), cents=Sum("bonuses__cents"))
    context = {
        "form": form,
        "linked": linked_id(study),
        "has_token": has_token(request),
        "latest": study.submissions.first(),
        "findings": Counter(match.finding for match in matches).most_common(),
        "to_check": [match for match in matches if match.advice],
        "to_approve": [match.recruitment_id for match in matches if match.finding == APPROVE],
        "owed": {"people": len(owed), "cents": sum(each.owed_cents for each in owed), "list": bonus_list(owed)},
        "waiting": sum(bool(each.owed_cents) for each in accounts) - len(owed),
        "payments": payments.order_by("-pk"),
        "doubt": doubt_about(study),
        "known": len(accounts),
        "completed": sum(account.completed for account in accounts),
        "search": search,
        "page": Paginator(listed, ACCOUNTS_PER_PAGE).get_page(request.GET.get("page")),
    }
    return render_page(request, study, "admin/surveys/payment.html", context)


def _store_export(study: Study, upload: Any) -> list[str]:
    if upload.size > MAX_EXPORT_MB << 20:
        raise StudyError(f"The file is larger than the limit of {MAX_EXPORT_MB} MB.")
    submissions, notes = read_export(upload.read(), upload.name)
    store_submissions(study, submissions)
    return notes


@study_page("payment/ids.csv", "recruitment_ids")
def recruitment_ids(request: HttpRequest, study: Study) -> HttpResponse:
    return download(f"{study.slug}-ids.csv", accounts_table(accounts_of(study)), CSV)


@study_page("payment/comparison.csv", "comparison")
def comparison(request: HttpRequest, study: Study) -> HttpResponse:
    return download(f"{study.slug}-comparison.csv", comparison_table(compare(study)), CSV)


@study_page("payment/paid/", "mark_paid")
@require_POST
def mark_paid(request: HttpRequest, study: Study) -> HttpResponse:
    with reporting(request):
        amounts = record_paid_list(study, request.POST.get("list", ""))
        messages.success(request, f"Bonuses recorded as paid: {len(amounts):,}, for {money(sum(amounts))} in all.")
    return redirect(study_url(study, "payment"))


@study_page("payment/top-up/", "top_up")
def top_up(request: HttpRequest, study: Study) -> HttpResponse:
    back = study_url(study, "payment")
    if request.method == "POST":
        messages.success(request, f"Bonuses raised: {apply_top_ups(study):,}.")
    elif rises := [cents - participant.bonus_cents for participant, cents in top_ups(study)]:
        detail = (
            f"Bonuses that would rise: {len(rises):,}, by {money(sum(rises))} in all. They cannot be lowered again."
        )
        return confirm(request, study, "Give earlier participants the present bonus?", detail, "Raise them", back)
    else:
        messages.info(request, "Nobody would earn more at the present rates.")
    return redirect(back)


@study_page("payment/purge/", "purge_ids")
def purge(request: HttpRequest, study: Study) -> HttpResponse:
    back = study_url(study, "payment")
    if request.method != "POST":
        detail = f"The answers stay, and can no longer be traced to anyone. {purge_warning(study)}"
        return confirm(request, study, "Delete every recruitment id of this study?", detail, "Delete the ids", back)
    with reporting(request):
        messages.success(request, f"Recruitment ids deleted: {purge_ids(study):,}.")
    return redirect(back)
