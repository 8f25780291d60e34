// Sending an answer: with the time that it took, and again, unchanged, until the server has it.
"use strict";

(() => {
  const work = document.getElementById("work");
  const byId = (id) => document.getElementById(id);
  const SLOW_MS = 400;
  let shownAt = 0, elapsed = 0;
  // The request on its way: its form, the fields that it was first sent with, and its timers.
  let pending = null;

  // Time counts only while the tab is in view, and never while an answer is on its way.
  function stopClock() {
    if (shownAt) elapsed += performance.now() - shownAt;
    shownAt = 0;
  }
  const startClock = () => (shownAt = document.hidden || pending ? 0 : performance.now());
  document.addEventListener("visibilitychange", () => (document.hidden ? stopClock() : startClock()));

  function say(text) {
    byId("saved").textContent = "";
    byId("hint").textContent = text;
    byId("hint").scrollIntoView({ block: "nearest" });
  }

  function freeze(frozen) {
    work.querySelectorAll("#answer > :not(.actions), .actions button, #discard").forEach((part) => (part.inert = frozen));
    byId("answer")?.classList.toggle("sending", frozen);
  }

  function settle() {
    clearTimeout(pending?.timer);
    pending = null;
    startClock();
  }

  work.addEventListener("shown", () => {
    elapsed = 0;
    settle();
  });

  work.addEventListener("htmx:configRequest", (event) => {
    const { elt, target, formData, verb } = event.detail;
    if (pending && elt !== pending.form && target === work) return event.preventDefault();
    if (elt.matches("[data-retries]")) {
      if (!pending) {
        stopClock();
        formData.set("seconds", (elapsed / 1000).toFixed(2));
        pending = { form: elt, fields: [...formData], delay: 0, timer: setTimeout(() => say("Saving…"), SLOW_MS) };
        elt.closest("dialog")?.close();
        freeze(true);
      }
      [...formData.keys()].forEach((name) => formData.delete(name));
      pending.fields.forEach(([name, value]) => formData.append(name, value));
    }
    // Signing in again in another tab replaces the token.
    const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
    if (token && verb === "post") formData.set("csrfmiddlewaretoken", token);
  });

  work.addEventListener("htmx:beforeSwap", ({ detail }) => {
    // A refused answer stays a draft, so that it is still there when the same screen is drawn with new questions.
    if (detail.xhr.status === 409) Object.assign(detail, { shouldSwap: true, isError: false });
    else if (detail.shouldSwap && detail.requestConfig.elt === pending?.form) work.dispatchEvent(new Event("answered"));
  });

  work.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr } }) => {
    if (elt !== pending?.form) return;
    clearTimeout(pending.timer);
    if (!mayPass(xhr)) {
      settle();
      freeze(false);
      return say(xhr.status < 400 ? "" : "Not saved.");
    }
    const cause = xhr.status === 503 && xhr.getResponseHeader("Content-Type")?.startsWith("text/plain") && xhr.responseText;
    const what = pending.fields.some(([name]) => name === "skip") ? "skip" : "answer";
    say(`Not saved yet. ${cause || "The server cannot be reached."} Your ${what} stays here and will be sent again.`);
    pending.delay = Math.min(pending.delay * 2 || 500, 5000);
    pending.timer = setTimeout(() => htmx.trigger(elt, "submit"), pending.delay);
  });

  addEventListener("beforeunload", (event) => pending?.delay && event.preventDefault());
})();
