// Sorting and filtering. The tables are whole without it.
for (const sheet of document.querySelectorAll(".sheet")) {
  const body = sheet.querySelector("tbody");
  const rows = [...body.rows];
  const headings = [...sheet.querySelectorAll("th")];
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const [controls, label] = [make("div", { className: "controls" }), make("label", { textContent: "Filter " })];
  const [field, count] = [make("input", { type: "search" }), make("output")];
  label.append(field);
  controls.append(label, count);
  sheet.prepend(controls);
  field.addEventListener("input", () => {
    const words = field.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
    count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  });

  headings.forEach((heading, column) => {
    const button = make("button", { type: "button", textContent: heading.textContent });
    heading.replaceChildren(button);
    const isNumeric = rows.some((row) => "order" in row.cells[column].dataset);
    const key = (row) => (isNumeric ? row.cells[column].dataset.order : row.cells[column].textContent.trim());
    button.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const compare = (a, b) => (isNumeric ? a - b : a.localeCompare(b, "en", { numeric: true }));
      // An unknown risk is not a low one, so rows without a value stay last in both directions.
      const known = rows.filter(key).sort((a, b) => sign * compare(key(a), key(b)));
      body.append(...known, ...rows.filter((row) => !key(row)));
    });
  });
}
