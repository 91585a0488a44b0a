"""Accounts. Superusers manage them, and every account can make studies with no further set-up."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import Group
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from surveys.models import Researcher

admin.site.unregister(Group)


ONLY_SUPERUSER = "This is the only active superuser, and without one nobody could manage accounts. Make another first."


def is_only_superuser(researcher: Researcher) -> bool:
    return [each.pk for each in Researcher.objects.filter(is_superuser=True, is_active=True)] == [researcher.pk]


class ResearcherForm(UserChangeForm):
    def clean(self) -> None:
        super().clean()
        if is_only_superuser(self.instance) and not (
            self.cleaned_data["is_superuser"] and self.cleaned_data["is_active"]
        ):
            raise forms.ValidationError(ONLY_SUPERUSER)


@admin.register(Researcher)
class ResearcherAdmin(UserAdmin):
    list_display = ["username", "email", "is_active", "is_superuser", "last_login"]
    list_filter = ()
    actions = None  # Deleting several at once would go round the checks below.
    form = ResearcherForm
    fieldsets = [(None, {"fields": ["username", "password", "email", "is_active", "is_superuser"]})]
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2"]})]

    def save_model(self, request: HttpRequest, obj: Researcher, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if self.has_delete_permission(request) and (researcher := self.get_object(request, object_id)):
            if owned := ", ".join(researcher.studies.values_list("slug", flat=True)):
                refusal = (
                    f"{researcher} was not deleted, because they own these studies: {owned}. Give each another owner "
                    "on its Open tab, or untick Active here to stop them from logging in."
                )
            else:
                refusal = ONLY_SUPERUSER * is_only_superuser(researcher)
            if refusal:
                messages.error(request, refusal)
                return redirect("admin:surveys_researcher_change", researcher.pk)
        return super().delete_view(request, object_id, extra_context)

    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(request.user.is_superuser)

    has_view_permission = has_add_permission = has_change_permission = has_delete_permission = has_module_permission
