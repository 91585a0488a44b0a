from django import template

from surveys.recruitment.earnings import money

register = template.Library()
register.filter(money)


@register.filter
def percent(share: float) -> str:
    return f"{share:.1%}"
