// Builds elements. Strings only ever become text nodes, so a customer's markup is never parsed.

/** h("p.muted", {title: "…", onclick}, "text", child). Null, false and empty children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  fill(element, children);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "value" || name === "checked") element[name] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return element;
}

/** As `h`, for a drawing. */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return element;
}

/** Calls `handle(key)` for plain key presses outside text fields; it returns false for keys it leaves alone. */
export function onKeys(signal, handle) {
  const listener = (event) => {
    const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
    const pressing = event.key === "Enter" && event.target.matches("button, a, summary");
    // A held key must not answer a run of messages that nobody has read.
    const held = event.repeat && !event.key.startsWith("Arrow");
    if (typing || pressing || held || event.ctrlKey || event.metaKey || event.altKey) return;
    if (handle(event.key.length === 1 ? event.key.toLowerCase() : event.key) !== false) event.preventDefault();
  };
  document.addEventListener("keydown", listener, { signal });
}

export const percent = (share, digits = 0) => (share == null ? "n/a" : `${(share * 100).toFixed(digits)}%`);
export const decimal = (value) => (value == null ? "n/a" : value.toFixed(2));
export const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
export const words = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** For a message on one line: a colon keeps a mail's subject from running into its body. */
export const oneLine = (text) => text.replace(/^(.*[\p{L}\p{N}])\n\n/u, "$1: ");
