"use strict";
const form = document.querySelector("form");
const menus = [...form.querySelectorAll("select")];
const conversations = [...document.querySelectorAll("article")].map((element) => ({
  element,
  text: [...element.querySelectorAll("header, dd")].map((e) => e.textContent).join("\n").toLowerCase(),
  model: [element.dataset.model],
  task: [element.dataset.task],
  target: [element.dataset.target],
  label: [...element.querySelectorAll("mark")].map((mark) => mark.textContent),
}));

for (const menu of menus)
  for (const value of new Set(conversations.flatMap((each) => each[menu.name])))
    menu.add(new Option(value, value));

function filter() {
  const words = form.elements.words.value.toLowerCase();
  let shown = 0;
  for (const each of conversations) {
    const matches = menus.every((menu) => !menu.selectedIndex || each[menu.name].includes(menu.value));
    each.element.hidden = !(matches && each.text.includes(words));
    shown += !each.element.hidden;
  }
  form.elements.count.value = `${shown} of ${conversations.length}`;
}

form.addEventListener("input", filter);
form.addEventListener("change", filter);
form.addEventListener("submit", (event) => event.preventDefault());
filter();
