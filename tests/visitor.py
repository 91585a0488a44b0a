"""Takes a survey as a browser without scripts or cookies would: from the HTML alone."""

from html.parser import HTMLParser

from django.test import Client


class Screen(HTMLParser):
    """A page, and the fields of its first form."""

    def __init__(self, url, response):
        super().__init__()
        self.url, self.response, self.html = url, response, response.content.decode()
        self.path = url.partition("?")[0]
        self.hidden, self.options, self.texts, self.links = {}, {}, {}, []
        self.forms, self._inside, self._select = 0, False, None
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag in ("img", "script", "link"):
            self.links += filter(None, [attrs.get("src") or attrs.get("href")])
        if tag == "form":
            self.forms += 1
            self._inside = self.forms == 1
        if not self._inside:
            return
        if tag == "select":
            self._select = attrs["name"]
        elif tag == "option" and attrs["value"]:
            self.options.setdefault(self._select, []).append(attrs["value"])
        elif tag == "input" and attrs.get("type") in ("radio", "checkbox"):
            self.options.setdefault(attrs["name"], []).append(attrs["value"])
        elif tag == "input" and attrs.get("type") == "hidden":
            self.hidden[attrs["name"]] = attrs.get("value") or ""
        elif tag in ("input", "textarea"):
            self.texts[attrs["name"]] = attrs.get("min") or "1"

    def handle_endtag(self, tag):
        self._inside &= tag != "form"

    def any_answer(self):
        """The first option of the first field, the second of the second, and so on, which is also a valid ranking."""
        chosen = {name: values[place % len(values)] for place, (name, values) in enumerate(self.options.items())}
        return self.hidden | self.texts | chosen


class Visitor:
    def __init__(self, url):
        self.seen, self._client = [], Client()
        self.get(url)

    def get(self, url):
        return self._arrive(url, self._client.get(url))

    def post(self, screen=None, **answer):
        """Submit the current screen, or an earlier one, with any valid answer unless one is given."""
        screen = screen or self.screen
        return self._arrive(screen.url, self._client.post(screen.url, screen.any_answer() | answer))

    def to_question(self):
        while not self.screen.options and not self.screen.texts:
            self.post()
        return self.screen

    def finish(self, answer=lambda screen: {}):
        while self.screen.forms:
            self.post(**answer(self.screen))
            assert self.screen.response.status_code == 200, self.screen.html
        return self.screen

    def _arrive(self, url, response):
        self._client.cookies.clear()
        if response.status_code in (302, 303):
            return self.get(response.headers["Location"])
        self.screen = Screen(url, response)
        self.seen.append(self.screen)
        return self.screen
