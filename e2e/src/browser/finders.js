const rootsIn = (root) => [
  root,
  ...[...root.querySelectorAll("*")].flatMap(({ shadowRoot }) => (shadowRoot ? rootsIn(shadowRoot) : [])),
];

const nameOf = (control) => (control.ariaLabel ?? (control.labels?.[0] ?? control).textContent).trim();

const all = (target) => {
  if (!target.startsWith("name=")) return rootsIn(document).flatMap((root) => [...root.querySelectorAll(target)]);
  const controls = all("button, a, input, textarea, select, summary, [role]");
  return controls.filter((control) => `name=${nameOf(control)}` === target);
};

// biome-ignore lint/correctness/noUnusedVariables: the scripts that follow this file use it
const visible = (target) => all(target).filter((element) => element.checkVisibility({ visibilityProperty: true }));
