// The user's settings, and the controls that edit them. The server checks each value and decides.

import { request } from "/requests.js";

const STEPS = { ArrowUp: 0.01, ArrowDown: -0.01, PageUp: 0.1, PageDown: -0.1 };
const UNFINISHED = /^-?0?[.,]?0*$/; // such as "" and "0.", on the way to "0.85"
const NUMERIC = /^-?\d*[.,]?\d*$/;

export const isSetting = (name) => /^(profile|approve_at|deny_at|.+\.(hold|deny)_at)$/.test(name);

export class Settings {
  #accepted = new Map(); // a control's name -> its text, in the order in which they were changed
  #drafts = new Map(); // a control's name -> { text, finished, refused }, until the server accepts it
  #problems = {};
  #version = 0; // rises with every edit

  /** The settings to keep in the address. */
  entries() {
    const unchecked = [...this.#drafts].filter(([, draft]) => !draft.refused);
    return [...new Map([...this.#accepted, ...unchecked.map(([name, { text }]) => [name, text])])];
  }

  restore(entries) {
    this.#accepted = new Map(entries);
    this.#drafts.clear();
    this.#version++;
  }

  /** Without a name, resets them all. */
  reset(name) {
    for (const map of [this.#accepted, this.#drafts]) name ? map.delete(name) : map.clear();
    this.#version++;
  }

  /** Notes a control's text. `finished` is false while the user may still be typing it. */
  edit(control, finished) {
    const { name } = control;
    const text = control.value.trim();
    this.#version++;
    this.#drafts.delete(name);
    if (!finished && UNFINISHED.test(text)) return;
    // An empty threshold is switched off. A band cannot be, so it returns to the config's value.
    if (!text && name !== "profile" && !name.includes(".")) this.reset(name);
    else this.#drafts.set(name, { text, finished });
  }

  /** The decision under the settings, or null if they were edited meanwhile. */
  async decide(judgment) {
    const version = this.#version;
    const ask = (settings) =>
      request("/decide", { ...Object.fromEntries(settings), judgment, partial: "1" }, "decision");
    const older = [...this.#accepted].filter(([name]) => !this.#drafts.has(name));
    let decision = await ask([...older, ...[...this.#drafts].map(([name, { text }]) => [name, text])]);
    if (version !== this.#version) return null;
    this.#problems = decision.problems;
    for (const [name, draft] of this.#drafts) {
      draft.refused = name in decision.problems;
      if (draft.refused) continue;
      this.#drafts.delete(name);
      this.#accepted.delete(name);
      this.#accepted.set(name, draft.text);
    }
    // A refused value changes nothing: the one before it stays in force.
    if (this.#drafts.size) decision = await ask(this.#accepted);
    return version === this.#version ? decision : null;
  }

  /** Shows each control's value and problem. `typing` is the control whose text must be left alone. */
  show(form, { values }, typing) {
    for (const control of form.querySelectorAll("select, [role=spinbutton]")) {
      const { name } = control;
      const draft = this.#drafts.get(name);
      const inForce = (name in this.#problems && !draft ? undefined : this.#accepted.get(name)) ?? values[name];
      if (control !== typing) control.value = draft?.text ?? inForce;
      if (control.role === "spinbutton") control.ariaValueText = control.value || "off";
      control.classList.toggle("changed", this.#accepted.has(name));

      // A number that one more digit could make valid is no error until the user has finished it.
      const isHopeless = draft && (!NUMERIC.test(draft.text) || toNumber(draft.text) > control.ariaValueMax);
      const isInvalid = Boolean(draft?.finished || isHopeless);
      control.ariaInvalid = isInvalid;
      const instead = values[name] || (name === "profile" ? "by the paths" : "off");
      const problem = isInvalid ? `${this.#problems[name]} In force: ${instead}.` : "";
      const place = document.getElementById(`problem-${name}`);
      if (place.textContent !== problem) place.textContent = problem;
    }
  }
}

/** Moves a number box by one step for an arrow or page key. Returns whether the key was one of those. */
export function step(box, key) {
  if (box.role !== "spinbutton" || !(key in STEPS)) return false;
  // A threshold that is off starts from the middle of its scale.
  const next = box.value.trim() ? toNumber(box.value) + STEPS[key] : box.ariaValueMax / 2;
  if (Number.isNaN(next)) return false;
  box.value = Number(Math.min(Math.max(next, box.ariaValueMin), box.ariaValueMax).toFixed(6));
  return true;
}

const toNumber = (text) => Number(text.replace(",", "."));
