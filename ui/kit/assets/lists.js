// Tells the server what only the browser knows: whose days a date means, and how a spreadsheet here parts its cells.
for (const zone of document.querySelectorAll('.finder input[name="zone"]')) {
  if (zone instanceof HTMLInputElement) zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}
if ((1.5).toLocaleString().includes(",")) {
  for (const link of document.querySelectorAll('a[href^="/cases.csv"], a[href$="/export.csv"]')) {
    if (link instanceof HTMLAnchorElement) link.search += "&separator=semicolon";
  }
}
