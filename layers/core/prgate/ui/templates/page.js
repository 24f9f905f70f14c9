// Judges a change, keeps it and the settings in the address, and shows what the server renders.
// All the HTML that arrives here was escaped by the server's templates.

import { TransientError, request } from "/requests.js";
import { Settings, isSetting, step } from "/settings.js";

const SOURCE_FIELDS = ["sample", "pull", "head", "base", "uncommitted"];
const byId = (id) => document.getElementById(id);
const [sources, stages, judgment] = ["sources", "stages", "judgment"].map(byId);

const settings = new Settings();
let shown = null; // { source, key } of the judgment in the address
let pending = null; // { id, controller } of the request for a judgment, while it runs
let typing = null; // the box in which the user is typing

/** The server was restarted, or has dropped this judgment for newer ones. */
class GoneError extends Error {}

// The address

function saveAddress(method = "replaceState") {
  const own = shown ? [...Object.entries(shown.source), ["judgment", shown.key]] : [];
  const query = String(new URLSearchParams([...own, ...settings.entries()]));
  const isSaved = () => location.search.slice(1) === query;
  try {
    if (!isSaved()) history[method]({ ours: true }, "", query ? `?${query}` : "/");
  } catch {
    // Safari throws, and Chrome does nothing, when a key that is held down changes the address too often.
  }
  if (!isSaved()) setTimeout(() => saveAddress(), 1000);
}

function openAddress() {
  const query = [...new URLSearchParams(location.search)];
  const source = Object.fromEntries(query.filter(([name]) => SOURCE_FIELDS.includes(name)));
  const key = new Map(query).get("judgment") ?? "";
  settings.restore(query.filter(([name]) => isSetting(name)));
  for (const input of sources.querySelectorAll("input")) {
    if (input.type === "checkbox") input.checked = input.name in source;
    else input.value = source[input.name] ?? input.defaultValue;
  }
  clearJudgment();
  shown = Object.keys(source).length ? { source, key } : null;
  // Judging costs money, so a link from another site must not start it. A reload of our own address may.
  if (shown) reopen(Boolean(history.state?.ours));
  else cancel();
}

// Judging

async function reopen(mayJudgeAgain = true) {
  const { source, key } = shown;
  const failure = await load("/open", { judgment: key }, source, "replaceState");
  if (failure instanceof GoneError && mayJudgeAgain) judge(source, "replaceState");
  else if (failure instanceof GoneError) {
    complain("prgate ui has no judgment at this address. The change and the settings are filled in.", {
      action: "Judge it",
      retry: () => judge(source, "replaceState"),
    });
  } else if (failure) complain(failure.message, { retry: () => reopen(mayJudgeAgain) });
}

async function judge(source, method, form) {
  const failure = await load("/judge", source, source, method);
  if (!failure) return;
  complain(failure.message, { retry: failure instanceof TransientError && (() => judge(source, method)) });
  if (form && !(failure instanceof TransientError)) {
    const named = [...form.querySelectorAll("label")].find((label) =>
      failure.message.includes(`“${label.textContent.trim()}”`),
    );
    const input = named?.control ?? form.querySelector("input");
    input?.setAttribute("aria-invalid", "true");
    input?.setAttribute("aria-describedby", "error");
    input?.focus();
  }
}

/** Follows one judgment and shows it. Returns the error, if there was one. */
async function load(path, fields, source, method) {
  const id = JSON.stringify(fields);
  if (pending?.id === id) return undefined;
  cancel();
  const controller = new AbortController();
  pending = { id, controller };
  showProgress("Reading the change");
  const handlers = {
    // The last judgment stays until here, so that a mistyped change loses nothing.
    address(key) {
      const isNew = shown && shown.key !== key;
      clearJudgment();
      shown = { source, key };
      saveAddress(isNew ? method : "replaceState");
    },
    stage: showStage,
    progress: showProgress,
    running: (seconds) => (byId("elapsed").textContent = `${seconds} s`),
    gone() {
      throw new GoneError();
    },
  };
  try {
    const onEvent = (kind, value) => handlers[kind]?.(value);
    const html = await request(path, fields, "judgment", onEvent, controller.signal);
    // Decide first, so that a verdict without the user's settings is never seen.
    const content = parse(html);
    let decision = null;
    while (content.querySelector("[name=judgment]") && !decision && !controller.signal.aborted) {
      decision = await settings.decide(shown.key);
    }
    if (!controller.signal.aborted) showJudgment(content, decision);
  } catch (failure) {
    return controller.signal.aborted ? undefined : failure;
  } finally {
    if (pending?.controller === controller) {
      pending = null;
      showProgress("");
    }
  }
  return undefined;
}

function cancel() {
  pending?.controller.abort();
  pending = null;
  showProgress("");
  complain("");
}

async function decide() {
  const form = document.forms.tuning;
  saveAddress();
  if (form.dataset.deciding) return; // the request in flight is repeated with this edit
  form.dataset.deciding = "true";
  try {
    let decision = null;
    while (!decision && form.isConnected) decision = await settings.decide(shown.key);
    if (form.isConnected) keepingInPlace(() => showDecision(decision));
  } catch (failure) {
    const message = `Not decided again: ${failure.message}`;
    if (form.isConnected) keepingInPlace(() => complain(message, { retry: reopen }));
  } finally {
    delete form.dataset.deciding;
  }
}

// Showing

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const box of template.content.querySelectorAll("[data-copy]")) {
    const button = box.appendChild(document.createElement("button"));
    Object.assign(button, { type: "button", className: "minor", textContent: box.dataset.copy });
    button.ariaLive = "polite";
  }
  return template.content;
}

function clearJudgment() {
  for (const element of [stages, judgment]) element.replaceChildren();
  byId("bar").hidden = true;
  document.title = "prgate";
  typing = null;
}

function showJudgment(content, decision) {
  judgment.replaceChildren(content);
  if (decision) showDecision(decision);
  else if (settings.entries().length) complain("Your settings are kept, but cannot apply to a broken config.");
  // Leave the focus alone if the user has started to type the next change.
  if (!document.activeElement.dataset.edited) byId("verdict").focus();
}

function showDecision(decision) {
  const hadFocus = document.activeElement.closest("[data-live]")?.id;
  for (const part of parse(decision.html).querySelectorAll("[data-live]")) byId(part.id).replaceWith(part);
  if (hadFocus) byId(hadFocus).focus({ preventScroll: true });
  settings.show(document.forms.tuning, decision, typing);
  saveAddress();
  if (!sources.querySelector("[aria-invalid]")) complain("");
  const count = settings.entries().length;
  byId("changed").textContent = count ? `Settings (${count})` : "";
  byId("status").className = byId("status").textContent = decision.verdict;
  byId("bar").hidden = false;
  document.title = `${decision.verdict}: ${judgment.querySelector(".title").textContent} · prgate`;
}

/** Runs `update`, then scrolls so that the control in use is where it was. */
function keepingInPlace(update) {
  const control = document.activeElement;
  const { top } = control.getBoundingClientRect();
  update();
  if (judgment.contains(control)) scrollBy(0, control.getBoundingClientRect().top - top);
}

function showStage({ name, status, text }) {
  const item = stages.appendChild(document.createElement("li"));
  Object.assign(item, { className: status, textContent: `${name} ${text}` });
  const next = { read: "Finding the facts", facts: "Asking the model and running the old and the new code" };
  if (name in next) showProgress(next[name]);
  if (name === "referee") showProgress("Waiting for the last answers");
}

function showProgress(activity) {
  byId("progress").hidden = !activity;
  byId("activity").textContent = activity && `${activity}…`;
  if (!activity) byId("elapsed").textContent = "";
  judgment.ariaBusy = Boolean(activity);
}

function complain(message, { retry, action = "Try again" } = {}) {
  byId("failure").hidden = !message;
  byId("error").textContent = message;
  Object.assign(byId("retry"), { hidden: !retry, textContent: action, onclick: () => retry() });
  for (const input of sources.querySelectorAll("input")) input.removeAttribute("aria-invalid");
}

async function copy(button) {
  const box = button.parentElement;
  const code = box.querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code);
    button.textContent = "Press Ctrl+C";
  }
  button.addEventListener("blur", () => (button.textContent = box.dataset.copy), { once: true });
}

// Events

sources.addEventListener("click", (event) => {
  // The first click's judgment can be over before the second click of a double click.
  if (event.detail > 1 && event.target.matches("button")) event.preventDefault();
});

sources.addEventListener("input", ({ target }) => (target.dataset.edited = "true"));

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!sources.contains(event.target)) return;
  for (const input of sources.querySelectorAll("input")) delete input.dataset.edited;
  const filled = [...new FormData(event.target, event.submitter)].filter(([, value]) => value);
  judge(Object.fromEntries(filled), "pushState", event.target);
});

function edit(control, finished) {
  typing = finished ? null : control;
  settings.edit(control, finished);
  decide();
}

judgment.addEventListener("input", ({ target }) => edit(target, target.matches("select")));

judgment.addEventListener("focusout", ({ target }) => {
  if (target === typing && document.hasFocus()) edit(target, true);
});

judgment.addEventListener("keydown", (event) => {
  if (step(event.target, event.key) || (event.key === "Enter" && event.target === typing)) {
    event.preventDefault();
    edit(event.target, true);
  }
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  if (control?.matches("[data-copy] > button")) copy(control);
  else if (control?.matches("[data-reset]")) {
    settings.reset(control.dataset.reset);
    decide();
  } else if (control?.hash) {
    // A jump within the page adds no entry to the history, so that Back leads to the last judgment.
    event.preventDefault();
    const target = byId(control.hash.slice(1));
    if (target.matches("details")) target.open = true;
    target.scrollIntoView();
    (target.matches("[tabindex]") ? target : target.querySelector("summary, select")).focus({ preventScroll: true });
  }
});

addEventListener("popstate", openAddress);
openAddress();
