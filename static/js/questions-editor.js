// The editor of a study's questions. The cards edit the definition in place, and so keep whatever only TOML can set.
// The server checks each draft, turns one view into the other, and draws the preview.
"use strict";

(() => {
  const form = document.getElementById("editor"), toml = form.elements.toml, frame = document.querySelector("iframe");
  const byId = (id) => document.getElementById(id);
  const { stored, answered, presets, types } = JSON.parse(form.dataset.setup);
  const PER = { output: "each output", step: "each step", pair: "each pair of outputs" };
  const ABOUT_OPTIONS = { choice: "One per line. With none, it asks each item's own question.", scale: "One per line, in order: numbers or words.", spans: "The kinds of mark, one per line. Optional." };
  const LAPTOP_WIDTH = 1000;
  let definition = JSON.parse(form.elements.definition.value || "null") ?? structuredClone(stored);
  let opened = null, latest = 0, timer = 0, changed = Boolean(form.elements.definition.value);

  const typeOf = (question) => types.find((one) => one.type === question.type) ?? types[0];
  const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
  const answersOf = (question) => (question.type === "yesno" ? ["yes", "no"] : question.options ?? []);
  const asText = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : String(value ?? ""));
  const inToml = () => form.elements.view.value === "toml";

  // How each setting is shown in its field, and read back. An empty value takes the setting out.
  const CODECS = {
    options: [(options) => (options ?? []).join("\n"), (text, question) => {
      const lines = linesOf(text);
      return question.type === "scale" && lines.every((line) => !isNaN(line)) ? lines.map(Number) : lines;
    }],
    captions: [(captions) => (captions ?? []).join("\n"), linesOf],
    hints: [(hints) => Object.entries(hints ?? {}).map((pair) => pair.join(": ")).join("\n"), (text, question) =>
      Object.fromEntries(linesOf(text).map((line) => {
        const option = answersOf(question).map(String).find((one) => line.startsWith(`${one}:`)) ?? line.split(":")[0];
        return [option, line.slice(option.length + 1).trim()];
      }))],
    show_if: [(condition) => (condition ? JSON.stringify(condition) : ""), (text) => text && JSON.parse(text)],
  };

  CODECS.harmless = CODECS.options;

  function menusFor(stage, question) {
    const earlier = definition[stage].slice(0, definition[stage].indexOf(question)).filter((one) => typeOf(one).can_be_condition);
    const conditions = earlier.flatMap((one) => answersOf(one).map((answer) => ({ [one.key]: answer })));
    const inWords = (condition) => Object.entries(condition).map(([key, wanted]) => `${key} is ${[wanted].flat().map(asText).join(" or ")}`).join(" and ");
    return {
      type: types.filter((one) => one.stages.includes(stage)).map((one) => [one.type, one.title]),
      per: typeOf(question).pers.map((per) => [per, PER[per]]),
      fine: [["", question.type === "yesno" ? "no" : "none of them"], ...answersOf(question).filter((one) => question.type !== "yesno" || one === "yes").map((one) => [one, one])],
      show_if: [["", "always"], ...new Map([...conditions, ...(question.show_if ? [question.show_if] : [])].map((one) => [JSON.stringify(one), `only if ${inWords(one)}`]))],
    };
  }

  function refreshCard(card) {
    const { stage, question } = card, kind = typeOf(question), menus = menusFor(stage, question), frozen = answered.includes(card.storedKey);
    const asksItem = question.type === "choice" && !question.options?.length;
    card.querySelector(".name").textContent = question.text || (asksItem ? "The item's own question" : question.key);
    card.querySelector(".kind").textContent = kind.title + (question.per === "step" ? ", per step" : "");
    card.querySelector(".about-options").textContent = ABOUT_OPTIONS[question.type] ?? "One per line.";
    card.querySelectorAll(".frozen").forEach((note) => (note.hidden = !frozen));
    card.querySelectorAll("[data-meaning]").forEach((field) => (field.disabled = frozen));
    for (const field of card.querySelectorAll("[data-setting]")) {
      const name = field.dataset.setting, belongsToSome = types.some((one) => one.settings.includes(name));
      const isUseless = (stage === "label" && ["per", "fine"].includes(name)) || menus[name]?.length < 2 || (["hints", "harmless"].includes(name) && !question.options?.length);
      field.parentElement.hidden = isUseless || (belongsToSome && !kind.settings.includes(name));
      if (field === document.activeElement) continue;
      if (menus[name]) field.replaceChildren(...menus[name].map(([value, text]) => new Option(text, value)));
      if (field.type === "checkbox") field.checked = Boolean(question[name]);
      else field.value = (CODECS[name]?.[0] ?? asText)(question[name]);
      if (menus[name] && field.selectedIndex < 0) field.selectedIndex = 0;
    }
  }

  function drawCards() {
    for (const section of form.querySelectorAll("[data-stage]")) {
      const stage = section.dataset.stage;
      const cards = (definition[stage] ??= []).map((question) =>
        Object.assign(byId("card").content.firstElementChild.cloneNode(true), { stage, question, storedKey: question.key, open: question === opened }));
      section.querySelector(".list").replaceChildren(...cards);
      cards.forEach(refreshCard);
    }
  }

  function edit(question, field) {
    const name = field.dataset.setting, value = field.type === "checkbox" ? field.checked : CODECS[name]?.[1](field.value, question) ?? field.value;
    // Questions that depend on a renamed one follow it.
    for (const other of name === "key" && value ? definition.label.concat(definition.review) : []) {
      if (other.show_if?.[question.key] !== undefined) other.show_if = Object.fromEntries(Object.entries(other.show_if).map(([key, wanted]) => [key === question.key ? value : key, wanted]));
    }
    if (name === "key" && !value) return;
    if (!value || (typeof value === "object" && !Object.keys(value).length)) delete question[name];
    else question[name] = value;
    if (name !== "type") return;
    types.flatMap((one) => one.settings).filter((setting) => !typeOf(question).settings.includes(setting)).forEach((setting) => delete question[setting]);
    if (!typeOf(question).pers.includes(question.per)) delete question.per;
    if (value === "scale") question.options ??= [1, 2, 3, 4, 5];
    delete question.fine;
  }

  // Returns whether the draft is sound.
  async function check() {
    const number = ++latest;
    form.elements.definition.value = JSON.stringify(definition);
    const reply = await fetch(form.dataset.preview, { method: "POST", body: new URLSearchParams(new FormData(form)) })
      .then((response) => response.json())
      .catch(() => ({ problem: "The server did not answer, so this draft is not checked." }));
    if (number !== latest) return false;
    byId("problem-of-draft").textContent = reply.problem ?? "";
    frame.parentElement.classList.toggle("outdated", Boolean(reply.problem));
    form.querySelectorAll(".question").forEach((card) => card.classList.toggle("faulty", Boolean(reply.problem) && card.question === definition[reply.stage]?.[reply.index]));
    if (reply.problem) return false;
    if (inToml()) definition = reply.definition;
    else toml.value = reply.toml;
    for (const radio of form.elements.screen) {
      radio.parentElement.hidden = !reply.screens.includes(radio.value);
      radio.checked = radio.value === reply.screen;
    }
    const work = frame.contentDocument.getElementById("work");
    if (work) {
      work.innerHTML = reply.html;
      work.dispatchEvent(new Event("shown"));
    }
    return true;
  }

  function drafted(screen) {
    changed = true;
    byId("unsaved").hidden = false;
    if (screen) form.elements.screen.value = screen;
    clearTimeout(timer);
    timer = setTimeout(check, 250);
  }

  function showView() {
    byId("cards").hidden = inToml();
    toml.hidden = !inToml();
    if (!inToml()) drawCards();
  }

  const screenOf = ({ stage, question }) => (question.type === "preference" || question.per === "pair" ? "pair" : stage);

  // The other view is made from this one, so it opens only on a sound draft.
  form.addEventListener("click", async (event) => {
    const { target } = event;
    if (target.name !== "view" || target.value === (toml.hidden ? "cards" : "toml")) return;
    event.preventDefault();
    await new Promise((resolve) => setTimeout(resolve));
    clearTimeout(timer);
    if (await check()) target.checked = true;
    showView();
  });

  form.addEventListener("input", async ({ target }) => {
    const card = target.closest(".question");
    if (card) {
      edit(card.question, target);
      form.querySelectorAll(".question").forEach(refreshCard);
    } else if (target.id === "preset" && target.value) {
      [definition, form.elements.view.value, target.value] = [structuredClone(presets[target.value]), "cards", ""];
      showView();
    } else if (target.id === "file" && target.files.length) {
      [toml.value, form.elements.view.value, target.value] = [await target.files[0].text(), "toml", ""];
      showView();
    } else if (target !== toml) return;
    drafted(card && screenOf(card));
  });

  byId("cards").addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    const stage = target.closest("[data-stage]").dataset.stage, list = definition[stage];
    const at = list.indexOf(target.closest(".question")?.question);
    if ("add" in target.dataset) {
      const taken = definition.label.concat(definition.review).map((one) => one.key);
      const key = taken.concat("").map((_, n) => `question_${n + 1}`).find((one) => !taken.includes(one));
      list.push((opened = { key, type: "yesno" }));
    } else {
      [opened] = list.splice(at, 1);
      if (target.dataset.move) list.splice(Math.max(at + Number(target.dataset.move), 0), 0, opened);
    }
    drawCards();
    form.querySelector(".question[open] input")?.focus();
    drafted(stage);
  });

  byId("live").addEventListener("input", check);
  form.addEventListener("submit", () => {
    form.elements.definition.value = JSON.stringify(definition);
    changed = false;
  });
  addEventListener("beforeunload", (event) => changed && event.preventDefault());
  new ResizeObserver(([{ contentRect: { width } }]) => frame.style.setProperty("--scale", width > 600 ? Math.min(width / LAPTOP_WIDTH, 1) : 1)).observe(frame.parentElement);
  byId("unsaved").hidden = !changed;
  showView();
  addEventListener("load", check);
})();
