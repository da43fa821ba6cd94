export function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/** Agents' text reaches the page only through here, as text. */
export function element(className: string, text = ""): HTMLElement {
  return Object.assign(document.createElement("div"), { className, textContent: text });
}
