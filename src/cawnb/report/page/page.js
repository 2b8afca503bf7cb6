const all = (selector, within = document) => [...within.querySelectorAll(selector)];

document.querySelector("nav details").open = matchMedia("(min-width: 78rem)").matches;

for (const panel of all(".slider, .control")) {
  const input = panel.querySelector("input"), steps = all(".step", panel);
  const cursors = all("figure > svg", panel.closest(".linked")).map(chart => {
    const cursor = chart.querySelector("svg").appendChild(document.createElementNS(chart.namespaceURI, "circle"));
    cursor.classList.add("cursor");
    cursor.setAttribute("r", 4.5);
    cursor.setAttribute("fill", panel.dataset.colour);
    return [cursor, chart.dataset.frame.split(" ").map(Number)];
  });
  const show = () => {
    const shown = steps[input.valueAsNumber], [x, y] = shown.dataset.point.split(" ").map(Number);
    for (const step of steps) step.hidden = step !== shown;
    input.setAttribute("aria-valuetext", shown.dataset.text);
    // Where nothing is flagged there is no precision, and the point leaves the chart.
    for (const [cursor, [x0, y0, x1, y1]] of cursors) {
      cursor.setAttribute("cx", isNaN(x + y) ? -99 : x0 + x * (x1 - x0));
      cursor.setAttribute("cy", isNaN(x + y) ? -99 : y0 + y * (y1 - y0));
    }
  };
  input.addEventListener("input", show);
  show();
  // After Back, a browser may restore the slider later than this script runs.
  addEventListener("pageshow", show);
}

for (const command of navigator.clipboard ? all(".shell") : []) {
  const button = Object.assign(document.createElement("button"), {type: "button", className: "copy", textContent: "Copy"});
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
    setTimeout(() => { button.textContent = "Copy"; }, 1500);
  });
  command.after(button);
}

// On a phone, a table with many columns shows each row as a block of labelled cells.
for (const table of all(".scroll table:not(.grid)")) {
  const titles = [...table.tHead.rows[0].cells].map(cell => cell.firstChild?.textContent ?? "");
  if (titles.length < 4) continue;
  table.classList.add("stacked");
  for (const cell of all("td + td", table)) cell.dataset.title = titles[cell.cellIndex];
}

addEventListener("beforeprint", () => {
  const folded = all("details.printed:not([open])");
  for (const each of folded) each.open = true;
  addEventListener("afterprint", () => { for (const each of folded) each.open = false; }, {once: true});
  for (const time of all(".card time")) time.textContent = `Printed on ${new Date().toLocaleDateString("sv")}.`;
});

for (const card of all(".card")) {
  const boxes = all("input", card), cells = all("[data-total]", card);
  const [total, risk, decision] = all("output", card);
  const add = ticking => {
    for (const box of boxes) if (box !== ticking && box.name === ticking?.name) box.checked = false;
    const sum = boxes.reduce((so, box) => so + box.checked * box.value, 0);
    const ticked = cells.find(cell => Number(cell.dataset.total) === sum);
    for (const cell of cells) cell.classList.toggle("best", cell === ticked);
    total.value = ticked.querySelector("dt").textContent;
    risk.value = ticked.querySelector("dd").textContent;
    decision.value = ticked.dataset.decision;
    card.classList.toggle("blank", !boxes.some(box => box.checked));
  };
  card.addEventListener("change", ({target}) => add(target));
  add();
  const button = card.querySelector("button");
  total.parentElement.hidden = button.hidden = false;
  button.addEventListener("click", () => {
    card.classList.add("alone");
    addEventListener("afterprint", () => card.classList.remove("alone"), {once: true});
    print();
  });
}
