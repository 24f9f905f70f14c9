"""What a user does on the page."""

from playwright.sync_api import expect

FIX, CI_GREEN = "fix: ship orders of exactly 50 free", "Get CI green"


def box(tab, name):
    return tab.locator(f"#judgment [name='{name}']")


def judge_sample(tab, title):
    tab.get_by_role("button", name=title).click()
    expect(tab.locator("#verdict .title")).to_have_text(title)


def judge_branch(tab, head="topic"):
    tab.get_by_label("Branch").fill(head)
    tab.keyboard.press("Enter")


def judge_pull(tab, text):
    tab.get_by_label("Pull request").fill(text)
    tab.keyboard.press("Enter")


def enter(tab, name, text):
    box(tab, name).fill(text)
    tab.keyboard.press("Enter")


def expect_verdict(tab, verdict):
    expect(tab.locator("#verdict .word")).to_have_text(verdict)


def copied(tab, button):
    button.click()
    expect(tab.get_by_role("button", name="Copied")).to_be_focused()
    return tab.evaluate("navigator.clipboard.readText()")
