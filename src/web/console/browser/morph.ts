/**
 * Makes `live` look like `fresh`, keeping every node that it can, and with them the focus, the scroll position, the
 * selection, open details and half-typed text. Elements are matched by id, and those without one in order.
 */
export function morph(live: Element, fresh: Element): void {
  // Form fields are left alone, since the person may be typing in them.
  if (live.isEqualNode(fresh) || live.matches('input, textarea, select')) return;
  for (const name of new Set([...live.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === 'open' || value === live.getAttribute(name)) continue;
    if (value === null) live.removeAttribute(name);
    else live.setAttribute(name, value);
  }

  const spare = new Map<string, ChildNode[]>();
  for (const node of [...live.childNodes].reverse()) {
    const alike = spare.get(keyOf(node));
    if (alike) alike.push(node);
    else spare.set(keyOf(node), [node]);
  }
  const pairs = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.pop() ?? node, node] as const);
  for (const node of [...spare.values()].flat()) node.remove();

  let at = live.firstChild;
  for (const [kept, node] of pairs) {
    // A move would take the focus away, so what holds it stays, and the others move around it.
    if (kept === at || (kept !== node && kept.contains(document.activeElement))) at = kept.nextSibling;
    else live.insertBefore(kept, at);
    if (kept instanceof Element && node instanceof Element) morph(kept, node);
    else if (kept.nodeValue !== node.nodeValue) kept.nodeValue = node.nodeValue;
  }
}

function keyOf(node: Node): string {
  return node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName;
}
