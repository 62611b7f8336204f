// Making elements. People's words only ever become text nodes.

export const $ = (id) => document.getElementById(id);

export function el(spec, properties, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes.filter(Boolean));
  node.append(...children.flat(3).filter(Boolean));
  return node;
}

export const chip = (kind, text) => el(`span.chip.${kind}`, {}, text);
export const key = (name) => el("kbd", {}, name);
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// A button that runs one of the page's commands. The second click of a double click lands on whatever took the place
// of the first one's target, so it does nothing.
export function button(spec, command, properties, ...children) {
  const onclick = (event) => {
    event.stopPropagation();
    if (event.detail > 1) return;
    if (event.detail) event.currentTarget.blur(); // So that Enter and Space keep their meanings on the page.
    dispatchEvent(new CustomEvent("command", { detail: command }));
  };
  return el(spec, { onclick, ...properties }, children);
}

// Gives `parent` a child for each [make, ...values], remaking only those whose values have changed.
// What is being typed in, clicked or read is then left alone.
export function fill(parent, parts) {
  const old = Map.groupBy(parent.children, (child) => child.madeOf);
  const children = parts.filter(Boolean).map(([make, ...values]) => {
    const madeOf = make.name + JSON.stringify(values);
    return old.get(madeOf)?.shift() ?? Object.assign(make(...values), { madeOf });
  });
  for (const child of [...old.values()].flat()) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
