"use strict";
// The server decides and renders. All the HTML that arrives here was escaped by its templates.

const [stages, error, status, judgment] = ["stages", "error", "status", "judgment"].map((id) =>
  document.getElementById(id),
);
const changed = new Set();
let latest = 0; // a slow reply must not replace a newer one

function complain(message) {
  error.textContent = message;
  error.hidden = !message;
}

const handlers = {
  error: complain,
  stage({ name, status, text }) {
    const item = stages.appendChild(document.createElement("li"));
    item.className = status;
    item.textContent = `${name} ${text}`;
  },
  judgment(html) {
    judgment.innerHTML = html;
    const verdict = document.getElementById("verdict");
    verdict.tabIndex = -1;
    verdict.focus({ focusVisible: false });
  },
  decision({ html, verdict, bands }) {
    const parsed = document.createElement("template");
    parsed.innerHTML = html;
    for (const part of parsed.content.querySelectorAll("[data-live]")) {
      document.getElementById(part.id).replaceWith(part);
    }
    for (const [name, value] of Object.entries(bands)) {
      if (!changed.has(name)) document.forms.tuning.elements[name].value = value;
    }
    status.className = status.textContent = verdict;
  },
};

async function post(path, fields) {
  const mine = ++latest;
  complain("");
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(fields) });
    if (!response.ok) throw new Error(await response.text());
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let buffer = "";
    for (let part = await reader.read(); !part.done && mine === latest; part = await reader.read()) {
      const lines = (buffer + part.value).split("\n");
      buffer = lines.pop();
      for (const [kind, value] of lines.map((line) => JSON.parse(line))) handlers[kind](value);
    }
  } catch (failure) {
    if (mine === latest) complain(`prgate ui did not answer: ${failure.message}`);
  }
  if (mine === latest) delete stages.dataset.busy;
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "tuning") return;
  for (const element of [stages, status, judgment]) element.replaceChildren();
  changed.clear();
  stages.dataset.busy = "";
  post("/judge", Object.fromEntries(new FormData(event.target, event.submitter)));
});

judgment.addEventListener("input", ({ target }) => {
  if (target.name === "profile") for (const band of ["approve_at", "deny_at"]) changed.delete(band);
  changed.add(target.name);
  const fields = [...new FormData(target.form)].filter(([name]) => name === "judgment" || changed.has(name));
  post("/decide", Object.fromEntries(fields));
});
