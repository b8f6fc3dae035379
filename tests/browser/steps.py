"""What a user does, in a line each."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def drop(page, *folders):
    """A real drag of folders from the desktop, let go just as it reaches another part of the page."""
    data = {"items": [], "files": list(map(str, folders)), "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step, y in (("dragEnter", 20), ("dragOver", 20), ("drop", 300)):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": y, "data": data})


def choose(page, label, option):
    page.get_by_label(label, exact=True).first.locator("..").click()
    page.get_by_role("option", name=option).click()


def compare_by_pixels(page):
    page.get_by_text("Settings", exact=True).click()
    choose(page, "Encoder", "Pixels")
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.locator(".finding").first).to_be_visible()


def open_view(page, title):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=title).click()
    expect(page.locator(".tabs [aria-current]")).to_have_text(title)
    expect(page.locator(f"#after-{title.lower()}")).to_be_attached()


def rename(page, old, new):
    page.get_by_role("button", name=f"Rename {old}", exact=True).click()
    page.get_by_role("dialog").get_by_label("Name", exact=True).fill(new)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()


def show(page, address):
    """Returns once the view has been drawn anew."""
    page.evaluate(
        """address => new Promise((drawn, fail) => {
          setTimeout(fail, 40000, `${address} drew nothing new`);
          document.addEventListener("drawn", ({ target }) => target.closest("#view") && drawn());
          dmmd.go(address);
        })""",
        address,
    )


def expect_painted(image):
    expect(image).to_be_attached()
    expect(image).not_to_have_js_property("naturalWidth", 0)


def faults(page):
    expect(page.locator("[data-dash-is-loading], .chart:not(:has(svg))")).to_have_count(0)
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate("async () => (await axe.run({ resultTypes: ['violations'], preload: false })).violations")
    serious = [
        (page.url, each["id"], each["nodes"][0]["html"][:150])
        for each in found
        if each["impact"] in ("serious", "critical")
    ]
    return serious + [(page.url, "wide")] * page.evaluate("document.documentElement.scrollWidth > innerWidth")
