// The annotation screens: keys, time on screen, unsaved drafts, and retrying until the server has the answer.
"use strict";

(() => {
  const work = document.getElementById("work");
  const byId = (id) => document.getElementById(id);
  const answerForm = () => byId("answer");
  const hint = (text) => (byId("hint").textContent = text);
  let shownAt = 0, elapsed = 0, skipping = false, retryTimer = 0, retryDelay = 0;

  // Time counts only while the tab is in view.
  function seconds() {
    return (elapsed + (document.hidden ? 0 : performance.now() - shownAt)) / 1000;
  }
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) elapsed += performance.now() - shownAt;
    else shownAt = performance.now();
  });

  // What was chosen but not yet saved outlives a reload, and going back and forth.
  const draftKey = (form) => `${form.elements.member.value}${form.getAttribute("action")}@${form.elements.version.value}`;
  const draftFields = (form) => [...form.querySelectorAll(".choice input, textarea, [name=spans]")];
  const isChoice = (field) => field.type === "radio" || field.type === "checkbox";
  work.addEventListener("input", () => {
    const form = answerForm();
    sessionStorage[draftKey(form)] = JSON.stringify(draftFields(form).map((f) => (isChoice(f) ? f.checked : f.value)));
    if (!skipping) hint("");
  });

  function screenShown(swapped) {
    shownAt = performance.now();
    elapsed = retryDelay = 0;
    skipping = false;
    const form = answerForm();
    const draft = form && sessionStorage[draftKey(form)];
    if (draft) {
      const values = JSON.parse(draft);
      draftFields(form).forEach((field, index) => (field[isChoice(field) ? "checked" : "value"] = values[index]));
    }
    work.dispatchEvent(new Event("shown"));
    if (!swapped) return;
    work.querySelector("h1").focus({ preventScroll: true });
    byId("announce").textContent = [...work.querySelectorAll("#saved, [data-announce]")].map((e) => e.textContent).join(". ");
  }
  work.addEventListener("htmx:afterSwap", ({ target }) => target === work && screenShown(true));
  document.addEventListener("DOMContentLoaded", () => screenShown(false));

  // Say what is missing before anything is sent.
  work.addEventListener("click", (event) => {
    const form = answerForm();
    const opener = event.target.closest("[data-opens]");
    if (opener) byId(opener.dataset.opens).showModal();
    if (event.target.closest("#skip") && !form.elements.comment.value.trim()) {
      event.preventDefault();
      skipping = true;
      hint("Type why you are skipping, then press Enter. Esc goes back.");
      form.elements.comment.focus();
    }
    const missing = event.target.closest("#save") && form.querySelector("[data-needed]:not(:has(:checked))");
    if (missing) {
      event.preventDefault();
      hint(missing.dataset.needed);
    }
    // After a mouse click, the arrow keys should still mean back and forward.
    if (event.detail && event.target.closest(".choice")) setTimeout(() => document.activeElement.blur());
  });

  // While an answer is on its way it cannot be edited, so that a retry repeats it exactly.
  const freeze = (form, frozen) => form.querySelectorAll("fieldset, .comment").forEach((part) => (part.inert = frozen));
  work.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.elt === answerForm()) detail.parameters.seconds = seconds().toFixed(2);
    // Signing in again in another tab replaces the token.
    const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
    if (token && detail.verb === "post") detail.parameters.csrfmiddlewaretoken = token;
  });
  work.addEventListener("htmx:beforeRequest", (event) => {
    const { elt, target } = event.detail;
    if (elt === answerForm()) freeze(elt, true);
    else if (retryDelay && target === work) event.preventDefault();
  });
  work.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.xhr.status === 409) Object.assign(detail, { shouldSwap: true, isError: false });
    const form = detail.requestConfig.elt;
    if (detail.shouldSwap && form === answerForm()) delete sessionStorage[draftKey(form)];
  });
  work.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr, requestConfig } }) => {
    clearTimeout(elt === answerForm() ? retryTimer : 0);
    if (elt !== answerForm()) return;
    byId("saved").textContent = "";
    if (xhr.status && xhr.status < 500) {
      retryDelay = 0;
      return freeze(elt, false);
    }
    const cause = xhr.status === 503 && xhr.getResponseHeader("Content-Type")?.startsWith("text/plain") && xhr.responseText;
    hint(`Not saved yet. ${cause || "The server cannot be reached."} Your answer stays here and will be sent again.`);
    retryDelay = Math.min(retryDelay * 2 || 500, 5000);
    retryTimer = setTimeout(() => elt.requestSubmit(requestConfig.triggeringEvent.submitter), retryDelay);
  });
  addEventListener("beforeunload", (event) => retryDelay && event.preventDefault());

  function keyName({ key, shiftKey }) {
    if (key === "Enter") return shiftKey ? "Shift+Enter" : key;
    // Going by Shift, not by case, keeps the keys working with Caps Lock on.
    return /^[a-z]$/i.test(key) ? (shiftKey ? key.toUpperCase() : key.toLowerCase()) : key;
  }

  function keyInComment(event) {
    if (event.key === "Escape") {
      skipping = false;
      hint("");
      event.target.blur();
    } else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      byId(skipping ? "skip" : "save").click();
    }
  }

  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const name = keyName(event);
    const open = document.querySelector("dialog[open]");
    if (open) return work.querySelector(`[data-opens=${open.id}]`)?.dataset.key === name && open.close();
    // A dialog that has just closed keeps the focus until the next frame.
    const target = event.target.closest("dialog") ? document.body : event.target;
    if (target.matches("textarea")) return keyInComment(event);
    if (name === "Enter" && target.matches("a, button:not([data-opens]), [data-opens]:focus-visible")) return;
    if (name.startsWith("Arrow") && target.matches("input")) return;
    const controls = [...work.querySelectorAll("[data-key]")].filter((e) => e.offsetParent && !e.closest("[inert]"));
    const having = (key) => controls.find((control) => control.dataset.key.split(" ").includes(key));
    const control = having(name) ?? having(name.toLowerCase());
    if (!control) return;
    event.preventDefault();
    if (event.repeat && !name.startsWith("Arrow")) return;
    if (control.matches("textarea")) control.focus();
    else control.click();
    if (control.matches("input")) control.scrollIntoView({ block: "nearest" });
  });

  // A checker's claim lights up the evidence rows that it is about.
  for (const type of ["mouseover", "focusin"]) {
    work.addEventListener(type, ({ target }) => {
      work.querySelectorAll(".cited").forEach((row) => row.classList.remove("cited"));
      target.dataset.cites?.trim().split(" ").forEach((id) => byId(id)?.classList.add("cited"));
    });
  }
})();
