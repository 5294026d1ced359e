"""One person's browser, driven by what the page shows: labels, buttons and links."""

from pathlib import Path

from playwright.sync_api import expect

PASSWORD = "a long password"

expect.set_options(timeout=60_000)


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


class Window:
    def __init__(self, chromium, site_url, person=None, **options):
        # Bootstrap scrolls smoothly otherwise, and each click would wait for that.
        options = {"locale": "en-GB", "timezone_id": "Europe/Rome", "reduced_motion": "reduce"} | options
        context = chromium.new_context(base_url=site_url, **options)
        context.set_default_timeout(60_000)
        if person and person.email:
            cookie = person.client.get_cookie("giuria")
            context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": site_url}])
        self.site_url, self.page, self.faults = site_url, context.new_page(), []
        self.main = self.page.get_by_role("main")
        context.on("request", self._note_request)
        context.on("response", self._note_response)
        context.on("console", self._note_console)
        context.on("weberror", lambda failure: self.faults.append(f"script error: {failure.error}"))

    def _note_request(self, request):
        if not request.url.startswith((f"{self.site_url}/", "data:", "blob:")):
            self.faults.append(f"request to another host: {request.url}")

    def _note_response(self, response):
        if response.status >= 500 or (
            response.status >= 400 and response.request.resource_type != "document"
        ):
            self.faults.append(f"{response.status} from {response.url}")

    def _note_console(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def open(self, path):
        self.page.goto(path)
        return self

    def follow(self, *links):
        for link in links:
            with self.page.expect_navigation():
                self.page.get_by_role("link", name=link, exact=True).first.click()
        return self

    def fill(self, fields):
        """Text is typed or selected, a boolean ticks a box, and anything else is files to attach."""
        for label, value in fields.items():
            control = self.main.get_by_label(label, exact=True).filter(visible=True).first
            if isinstance(value, bool):
                control.set_checked(value)
            elif not isinstance(value, str):
                control.set_input_files(value)
            elif control.evaluate("control => control.tagName") == "SELECT":
                control.select_option(label=value)
            else:
                control.fill(value)
        return self

    def press(self, button, fields=None):
        self.fill(fields or {})
        with self.page.expect_navigation():
            self.main.get_by_role("button", name=button, exact=True).first.click()
        return self

    def unfold(self, summary):
        self.main.locator("summary", has_text=summary).first.click()
        return self

    def download(self, link):
        with self.page.expect_download() as started:
            self.main.get_by_role("link", name=link, exact=True).first.click()
        return Path(started.value.path())

    def sees(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text, use_inner_text=True)
        return self

    def rows(self):
        """The visible text of each cell in the body of the page's first table."""
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
        return self.main.locator("table").first.locator("tbody tr").evaluate_all(cells)

    def sign_up(self, name):
        return self.press("Sign up", {"Email": f"{name.lower()}@example.org", "Password": PASSWORD})
