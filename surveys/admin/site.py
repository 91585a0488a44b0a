"""The stock admin site, under the product's name."""

from django.contrib import admin
from django.urls import URLPattern, URLResolver, path

from surveys.admin.studies import study_list
from surveys.schema import import_modules

admin.site.site_header = admin.site.site_title = "xaistudy"
admin.site.site_url = None
admin.site.enable_nav_sidebar = False


def admin_urls() -> tuple[list[URLPattern | URLResolver], str, str]:
    """Without the "view on site" shortcut, which would hand any researcher any participant's secret link."""
    admin.autodiscover()
    import_modules("surveys.admin")
    patterns, application, namespace = admin.site.urls
    kept = [each for each in patterns if getattr(each, "name", "") not in ("index", "view_on_site", "autocomplete")]
    return [path("", admin.site.admin_view(study_list), name="index"), *kept], application, namespace
