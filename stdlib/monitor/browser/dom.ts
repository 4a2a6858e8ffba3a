type Child = Node | string | false | undefined;

/** Strings become text nodes, so nothing in a view is ever read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: readonly Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

export function button(label: string, onClick: () => void, description?: string): HTMLButtonElement {
  const made = element("button", "", label);
  if (description) made.title = made.ariaLabel = description;
  made.addEventListener("click", onClick);
  return made;
}

export function card(id: string, title: string, tools: readonly Child[], ...body: readonly Child[]): HTMLElement {
  const made = element("section", "card", element("div", "bar", element("h2", "", title), ...tools), ...body);
  made.id = id;
  return made;
}

export function chip(color: string): HTMLElement {
  const made = element("span", "chip");
  made.style.background = color;
  return made;
}

/** Neighbouring stages get hues that lie far apart. None is red, which means a failure. */
export function stageColor(id: number): string {
  return `hsl(${30 + ((5 + id * 176) % 285)} 55% 52%)`;
}
