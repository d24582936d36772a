// Comforts only: every page works without this file.

/** @param {ParentNode} root */
function localiseTimes(root) {
  const thisYear = new Date().getFullYear();
  /** @type {Intl.DateTimeFormatOptions} */
  const parts = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
  const recent = new Intl.DateTimeFormat(undefined, parts);
  const older = new Intl.DateTimeFormat(undefined, { ...parts, year: "numeric" });
  const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    time.textContent = (at.getFullYear() === thisYear ? recent : older).format(at);
    time.title = exact.format(at);
  }
}

function preventDoubleSubmits() {
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement)) return;
    if (form.ariaBusy) event.preventDefault();
    form.ariaBusy = "true";
    // A person who stopped the request must be able to try again.
    setTimeout(() => (form.ariaBusy = null), 5000);
  });
  // The second half of a double click can land on the next page, whose button the person has not seen.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target instanceof HTMLButtonElement) event.preventDefault();
  });
  window.addEventListener("pageshow", () => {
    for (const form of document.forms) form.ariaBusy = null;
  });
}

/** On a phone the navigation scrolls sideways, and the reader's place in it could be out of sight. */
function showPlace() {
  const [nav, place] = [document.querySelector(".sidebar nav"), document.querySelector(".sidebar [aria-current]")?.getBoundingClientRect()];
  if (nav && place) nav.scrollBy(place.x + (place.width - innerWidth) / 2, 0);
}

showPlace();
matchMedia("(width < 68rem)").addEventListener("change", showPlace);
localiseTimes(document);
document.addEventListener("refreshed", () => localiseTimes(document));
preventDoubleSubmits();
