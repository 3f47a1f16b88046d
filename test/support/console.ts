import { OPERATOR_TOKEN } from './client.js';

/** Signs in to the console, and gives a function that reads a page's HTML as one line. */
export async function signIn(url) {
  const body = new URLSearchParams({ token: OPERATOR_TOKEN });
  const signedIn = await fetch(`${url}/sign-in`, {
    method: 'POST',
    body,
    headers: { origin: url },
    redirect: 'manual',
  });
  const headers = { cookie: signedIn.headers.getSetCookie()[0].split(';')[0] };
  return async (path) => (await (await fetch(url + path, { headers })).text()).replace(/\s+/g, ' ');
}
