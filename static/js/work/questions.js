// A screen's questions: which are shown, which one the person is at, and what is still missing.
"use strict";

const questions = (() => {
  const work = document.getElementById("work");
  const byId = (id) => document.getElementById(id);
  let all = [], current = null;

  const inputsOf = (ask) => [...ask.querySelectorAll(`[name="${ask.dataset.name}"]`)];
  const isChoice = (input) => input.type === "radio" || input.type === "checkbox";
  const valuesOf = (ask) => inputsOf(ask).filter((input) => (isChoice(input) ? input.checked : input.value.trim())).map((input) => input.value);
  const shown = (within) => all.filter((ask) => !ask.hidden && (!within || within.contains(ask)));
  const isMissing = (ask) => "needed" in ask.dataset && !valuesOf(ask).length;
  const stepOf = (ask) => ask?.closest(".step") ?? null;

  // A condition that names a question of the steps, and no one step, is met by any step.
  function isShown(ask) {
    return Object.entries(JSON.parse(ask.dataset.showIf ?? "{}")).every(([name, wanted]) =>
      all.some((other) => [other.dataset.name, other.dataset.name.split(".")[0]].includes(name)
        && valuesOf(other).some((value) => wanted.includes(value)) && isShown(other)));
  }

  // The order in which questions get a key: from the current one on, and within its step before any other.
  function inReach() {
    const asks = shown(), at = Math.max(asks.indexOf(current), 0);
    const onward = [...asks.slice(at), ...asks.slice(0, at)];
    const near = (ask) => stepOf(ask) === stepOf(current);
    return [...onward.filter(near), ...onward.filter((ask) => !near(ask))];
  }

  function controlsByKey() {
    const found = new Map();
    for (const control of inReach().flatMap((ask) => [...ask.querySelectorAll("[data-key]")])) {
      for (const key of control.dataset.key.split(" ")) if (key && !found.has(key)) found.set(key, control);
    }
    return found;
  }

  function summarise(step) {
    const asks = shown(step), badge = step.querySelector(".summary");
    const faults = asks.filter((ask) => valuesOf(ask).some((value) => value !== (ask.dataset.fine ?? value)));
    const done = asks.some((ask) => valuesOf(ask).length) && !asks.some(isMissing);
    badge.hidden = !faults.length && !done;
    badge.textContent = faults.length ? `${faults.length} noted${done ? "" : ", not finished"}` : "answered";
    badge.className = `badge summary ${faults.length ? "warn" : "good"}`;
    step.classList.toggle("current", step === stepOf(current));
    return faults.length > 0;
  }

  function refresh() {
    all.forEach((ask) => (ask.hidden = !isShown(ask)));
    if (!current || current.hidden) current = shown()[0];
    all.forEach((ask) => ask.classList.toggle("current", ask === current && shown().length > 1));
    const reached = new Set(controlsByKey().values());
    work.querySelectorAll(".ask [data-key]").forEach((control) => control.parentElement.classList.toggle("out-of-reach", !reached.has(control)));
    const faulty = [...work.querySelectorAll(".step")].map(summarise).includes(true);
    if (byId("all-fine")) byId("all-fine").firstChild.textContent = faulty ? "The other steps are fine" : "All steps are fine";
  }

  function goTo(ask, { quietly = false } = {}) {
    if (!ask) return;
    const enters = stepOf(ask) && stepOf(ask) !== stepOf(current);
    current = ask;
    refresh();
    if (enters) stepOf(ask).dispatchEvent(new Event("step", { bubbles: true }));
    if (quietly) return;
    if (enters) stepOf(ask).querySelector(".written").scrollIntoView({ block: "nearest" });
    ask.scrollIntoView({ block: "nearest" });
    byId("announce").textContent = `${enters ? stepOf(ask).querySelector(".written").textContent : ""} ${ask.querySelector("legend").textContent}`;
  }

  const move = (by, from = current) => goTo(shown()[shown().indexOf(from) + by]);

  function callFine(within) {
    for (const ask of all.filter((one) => within.contains(one))) {
      const fine = isShown(ask) && isMissing(ask) && inputsOf(ask).find((input) => isChoice(input) && input.value === ask.dataset.fine);
      if (fine) fine.checked = true;
    }
    byId("answer").dispatchEvent(new Event("input", { bubbles: true }));
  }

  for (const type of ["shown", "restored"]) {
    work.addEventListener(type, () => {
      all = [...work.querySelectorAll(".ask")];
      current = null;
      refresh();
    });
  }

  work.addEventListener("input", ({ target }) => {
    const ask = target.closest(".ask");
    // "None" and the other boxes of a list exclude each other.
    if (target.type === "checkbox" && target.checked) {
      inputsOf(ask).filter((box) => (box.value === "[]") !== (target.value === "[]")).forEach((box) => (box.checked = false));
    }
    current = ask ?? current;
    refresh();
    const settles = target.name === ask?.dataset.name && (target.type === "radio" || (target.value === "[]" && target.checked));
    if (settles) move(1, ask);
  });

  work.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && goTo(target.closest(".ask"), { quietly: true }));

  work.addEventListener("click", (event) => {
    const { target } = event;
    if (target.closest(".step") && !target.closest(".ask")) goTo(shown(target.closest(".step"))[0], { quietly: true });
    if (target.closest("#step-fine") && stepOf(current)) {
      callFine(stepOf(current));
      move(1, shown(stepOf(current)).at(-1));
    }
    if (target.closest("#all-fine")) {
      callFine(work.querySelector(".steps"));
      const missing = shown().find(isMissing);
      missing ? goTo(missing) : byId("save").click();
    }
    const missing = target.closest("#save") && shown().find(isMissing);
    if (missing) {
      event.preventDefault();
      goTo(missing);
      const step = stepOf(missing) ? ` in step ${stepOf(missing).querySelector(".number").textContent}` : "";
      byId("hint").textContent = `Still to answer${step}: ${missing.querySelector("legend").textContent.trim().slice(0, 80)}`;
    }
  });

  return { controlFor: (key) => controlsByKey().get(key), inReach, move, goTo };
})();
