// What was chosen but not saved outlives a reload, and going back and forth. It is always marked as not saved.
"use strict";

(() => {
  const work = document.getElementById("work");
  const byId = (id) => document.getElementById(id);
  const answerForm = () => work.querySelector("#answer:not([data-preview])");
  const keyOf = (form) => `draft:${form.elements.member.value}:${form.getAttribute("action")}`;
  const fieldsOf = (form) => [...form.querySelectorAll(".choice input, textarea, [data-draft]")];
  const isChoice = (field) => field.type === "radio" || field.type === "checkbox";
  let saved = []; // the fields as the server sent them

  const read = (form) => fieldsOf(form).filter((f) => !isChoice(f) || f.checked).map((f) => [f.name, f.value]);

  function write(form, entries) {
    for (const field of fieldsOf(form)) {
      const values = entries.filter(([name]) => name === field.name).map(([, value]) => value);
      if (isChoice(field)) field.checked = values.includes(field.value);
      else field.value = values[0] ?? "";
    }
  }

  function remember() {
    const form = answerForm();
    if (!form) return;
    const entries = read(form), version = form.elements.version.value;
    const changed = JSON.stringify(entries) !== JSON.stringify(saved);
    if (changed) sessionStorage[keyOf(form)] = JSON.stringify({ version, entries, title: byId("title").textContent });
    else delete sessionStorage[keyOf(form)];
    byId("changed").hidden = !changed;
    byId("saved").hidden = changed;
    form.classList.toggle("changed", changed);
  }

  function listDrafts(box) {
    const { member, path, after } = box.dataset;
    const prefix = `draft:${member}:${path}`;
    const position = (key) => parseInt(key.slice(prefix.length));
    const keys = Object.keys(sessionStorage).filter((key) => key.startsWith(prefix) && position(key) > after);
    for (const key of keys.sort((a, b) => position(a) - position(b))) {
      const { title, version } = JSON.parse(sessionStorage[key]);
      if (version === "0") continue; // no saved answer was changed, and that work has been done or has gone since
      const link = Object.assign(document.createElement("a"), { href: `${path}${position(key)}/`, textContent: title });
      box.lastElementChild.append(link);
      box.hidden = false;
    }
  }

  work.addEventListener("shown", () => {
    if (byId("drafts")) listDrafts(byId("drafts"));
    const form = answerForm();
    if (!form) return;
    saved = read(form);
    const draft = JSON.parse(sessionStorage[keyOf(form)] ?? "null");
    if (draft?.version === form.elements.version.value) write(form, draft.entries);
    remember();
  });
  work.addEventListener("input", remember);
  work.addEventListener("answered", () => delete sessionStorage[keyOf(answerForm())]);
  work.addEventListener("click", ({ target }) => {
    if (!target.closest("#discard")) return;
    write(answerForm(), saved);
    remember();
    work.dispatchEvent(new Event("restored"));
  });
})();
