"""One person with the map open."""

from base64 import b64encode
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect
from servers import ADMIN_KEY

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}


class Visitor:
    def __init__(self, browser, allowed_errors, viewport=DESKTOP, **options):
        options.setdefault("reduced_motion", "reduce")
        self.context = browser.new_context(viewport=viewport, **options)
        self.page = self.context.new_page()
        self.allowed_errors = allowed_errors
        self.errors = []
        self.requests = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda log: log.type == "error" and self.errors.append(log.text))
        self.page.on("request", lambda request: self.requests.append(request))
        # No test reaches beyond loopback, whatever the page may ask for.
        self.context.route(lambda url: not is_local(url), lambda route: route.abort())
        self.names = self.page.locator("#list .name")
        self.pins = self.page.locator("#map .pin")
        self.clusters = self.page.locator("#map .cluster")
        self.panel = self.page.locator("#panel")
        self.editor = self.page.locator("#editor")
        self.plan = self.page.get_by_alt_text("Floor plan")
        self.zone_names = self.page.locator(".zone-name")
        self.dialog = self.page.locator("dialog[open]")
        self.notice = self.page.locator("#notice")
        self.lines = self.page.locator("#cells .opener")
        self.connection = self.page.locator("#connection")

    def leave(self):
        addresses = [self.page.url] + [request.url for request in self.requests]
        self.context.close()
        assert not [url for url in addresses if ADMIN_KEY in url]
        unexpected = [
            error for error in self.errors if not any(part in error for part in self.allowed_errors)
        ]
        assert not unexpected, unexpected

    @property
    def state(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).fragment))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def pin(self, name):
        return self.page.locator("#map").get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.editor.get_by_label(label)

    def choose(self, name):
        self.names.get_by_text(name, exact=True).click()
        expect(self.panel.get_by_role("heading")).to_have_text(name)

    def on_plan(self, across, down):
        """The point at these shares of an upright plan."""
        box = self.plan.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def enter_key(self, key):
        self.page.get_by_label("Key", exact=True).fill(key)
        self.page.keyboard.press("Enter")

    def sign_in(self, key=ADMIN_KEY):
        self.button("Sign in").click()
        self.enter_key(key)
        expect(self.button("Add beacon")).to_be_visible()
        return self

    def tick(self, name, **options):
        self.page.get_by_label(f"Select {name}", exact=True).click(**options)

    def add_property(self, name, text):
        self.button("Add a property").click()
        self.page.keyboard.type(name)
        self.page.keyboard.press("Tab")
        self.page.keyboard.type(text)

    def drop(self, name, content):
        """Drops a file on the page."""
        transfer = self.page.evaluate_handle(
            """([name, bytes]) => {
              const transfer = new DataTransfer();
              const content = Uint8Array.from(atob(bytes), (letter) => letter.charCodeAt());
              transfer.items.add(new File([content], name));
              return transfer;
            }""",
            [name, b64encode(content.encode() if isinstance(content, str) else content).decode()],
        )
        for event in "dragover", "drop":
            self.page.dispatch_event("#map", event, {"dataTransfer": transfer})

    def save(self):
        self.button("Save").click()
        expect(self.editor).to_be_hidden()


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def is_local(url):
    return url.startswith(("blob:", "data:")) or urlsplit(url).hostname == "127.0.0.1"
