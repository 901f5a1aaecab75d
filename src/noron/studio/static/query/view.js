export function mount(root) {
  root.replaceChildren();
}
