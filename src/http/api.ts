import { type Request, Router } from 'express';
import { readJson } from '../alerts/body.js';
import { filterValues } from '../base/values.js';
import type { Person } from '../service/people.js';
import { checked, name, type Parts } from './endpoint.js';
import { ENDPOINTS } from './endpoints.js';
import { type Auth, tokenOf, Unauthorized } from './auth.js';
import { bodyReader, sendJson } from './wire.js';

const MOST_BODY_BYTES = 1_048_576;

/** Says who is asking, or refuses them. */
type OperatorOf = (request: Request) => Person | Promise<Person>;

export function byToken(auth: Auth): OperatorOf {
  return (request) => {
    const token = tokenOf(request.headers);
    const person = auth.operator(token);
    if (!person) throw new Unauthorized(`${token === null ? 'send' : 'that is not'} an operator's token, as bearer`);
    return person;
  };
}

export function api(parts: Parts, operatorOf: OperatorOf): Router {
  const router = Router();
  const read = bodyReader(MOST_BODY_BYTES);
  for (const endpoint of ENDPOINTS) {
    const [method, path = ''] = endpoint.route.split(' ');
    router[method === 'GET' ? 'get' : 'post'](path, async (request, response) => {
      const person = await operatorOf(request);
      const body = method === 'POST' ? await read(request, response) : null;
      const raw = body ? (body.length > 0 ? readJson(body) : {}) : filled(request.query);
      const asked = {
        ...parts,
        person,
        id: checked(name, request.params.id ?? ''),
        input: checked(endpoint.input, raw),
      };
      sendJson(response, endpoint.status ?? 200, await endpoint.answer(asked));
    });
  }
  // A stranger learns nothing of which routes exist.
  router.use('/api', async (request, _response, next) => {
    await operatorOf(request);
    next();
  });
  return router;
}

/** `?status=` with nothing after it is no filter. */
export function filled(query: Request['query']): unknown {
  return filterValues(query, (value) => value !== '');
}
