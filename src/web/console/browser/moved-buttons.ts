// A page updates by itself, so a press can land on a button that has only just taken another's place.
const REACTION_MS = 500;

interface Place {
  box: DOMRect;
  action: string;
  isDone: boolean;
}

/** Where buttons were a moment ago. */
const places = new Set<Place>();

function actionOf({ form, value }: HTMLButtonElement): string {
  return `${form?.action ?? ''} ${value}`;
}

export function placeOf(button: HTMLButtonElement): Place {
  return { box: button.getBoundingClientRect(), action: actionOf(button), isDone: false };
}

export function remember(place: Place): void {
  places.add(place);
  setTimeout(() => places.delete(place), REACTION_MS);
}

/** For just before the page changes. */
export function rememberButtons(): void {
  for (const button of document.querySelectorAll<HTMLButtonElement>('form[data-action] button')) {
    if (!button.closest('details:not([open])')) remember(placeOf(button));
  }
}

/** Why a click must not count: it is a double press's second half, or was aimed at another button. */
export function strayClick({ target, detail, clientX: x, clientY: y }: MouseEvent): 'repeated' | 'moved' | null {
  const button = target instanceof Element && target.closest<HTMLButtonElement>('form[data-action] button');
  // A click by the keyboard has a `detail` of 0, and no place.
  if (!button || !detail) return null;
  const here = [...places].filter(({ box }) => box.left <= x && x < box.right && box.top <= y && y < box.bottom);
  if (here.some(({ isDone }) => isDone)) return 'repeated';
  return here.some(({ action }) => action !== actionOf(button)) ? 'moved' : null;
}
