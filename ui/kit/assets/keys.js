// Keyboard shortcuts. None fires while someone types, and no single key decides anything.

const SWITCH = "countersign-shortcuts";
const ROWS = "main .table tbody th a, main [data-row]";
const TYPING = "textarea, select, input:not([type=checkbox]), [contenteditable]";

let unsaved = false;
document.addEventListener("input", ({ target }) => (unsaved ||= target instanceof Element && target.closest("form[method=post]") !== null));

const enabled = () => localStorage.getItem(SWITCH) !== "off";
const shortcuts = () => [...document.querySelectorAll("[data-key]")].filter((holder) => holder instanceof HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {HTMLElement} holder */
function controlOf(holder) {
  const control = holder.matches("a") ? holder : holder.querySelector("a, button, summary");
  return control instanceof HTMLElement ? control : null;
}

function showHints() {
  for (const hint of document.querySelectorAll(".shortcut kbd")) hint.remove();
  for (const holder of enabled() ? shortcuts() : []) {
    const hint = element("kbd", "", holder.dataset.key ?? "");
    hint.ariaHidden = "true";
    if (holder.matches(".shortcut")) controlOf(holder)?.append(hint);
  }
}

function showHelp() {
  const keys = [
    ...(document.querySelector(ROWS) ? [["j", "Next row"], ["k", "Previous row"]] : []),
    ...shortcuts().map(({ dataset }) => [dataset.key, dataset.does]),
    ["?", "Show this list"],
  ];
  const tick = Object.assign(element("input", ""), { type: "checkbox", checked: enabled() });
  tick.addEventListener("change", () => {
    localStorage.setItem(SWITCH, tick.checked ? "on" : "off");
    showHints();
  });
  const close = Object.assign(element("button", "button", "Close"), { autofocus: true });
  const list = element("dl", "", ...keys.flatMap(([key = "", does = ""]) => [element("dt", "", element("kbd", "", key)), element("dd", "", does)]));
  const content = [element("h2", "", "Keys on this page"), list, element("label", "option", tick, "Use these keys"), element("div", "", close)];
  const dialog = element("dialog", "shortcuts", element("div", "stack", ...content));
  dialog.ariaLabel = "Keys on this page";
  close.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {number} by */
function moveRow(by) {
  const rows = [...document.querySelectorAll(ROWS)];
  const at = rows.findIndex((row) => row.closest("tr, .tick-row")?.contains(document.activeElement));
  const row = rows[at < 0 ? 0 : at + by];
  if (row instanceof HTMLElement) row.focus();
  row?.closest("tr, .tick-row")?.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLElement} control */
function use(control) {
  const details = control.parentElement;
  if (details instanceof HTMLDetailsElement) {
    details.open = true;
    const field = details.querySelector("textarea, select, input:not([type=hidden])");
    (field instanceof HTMLElement ? field : control).focus();
  } else if (control instanceof HTMLAnchorElement && !unsaved) {
    control.click();
  } else {
    control.focus();
  }
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const typing = event.isComposing || (target instanceof Element && target.matches(TYPING));
  if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]") || !enabled()) return;
  const holder = shortcuts().find(({ dataset }) => dataset.key === key);
  const control = holder && controlOf(holder);
  if (key === "?") showHelp();
  else if (control && !event.repeat) use(control);
  else if (key === "j" || key === "k") moveRow(key === "j" ? 1 : -1);
  else return;
  event.preventDefault();
});

const opener = element("button", "quiet shortcuts-opener", "Keys");
opener.addEventListener("click", showHelp);
document.querySelector(".account > div")?.append(opener);
document.addEventListener("refreshed", showHints);
showHints();
