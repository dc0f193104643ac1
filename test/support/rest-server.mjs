// node rest-server.mjs PORT. An API that no rule knows: /NAME is a list, /NAME/ID a JSON object, /files/NAME any bytes.
// `PUT /control` sets its quirks and empties it, and `GET /control` gives the requests that it has had since.
import http from 'node:http';
import { buffer } from 'node:stream/consumers';

let [quirks, seen, store, lastId] = [{}, [], new Map(), 0];

function answer({ method, headers }, { pathname, searchParams }, body) {
  if (pathname === '/control') {
    if (method === 'PUT') [quirks, seen, store, lastId] = [JSON.parse(body), [], new Map(), 0];
    if (method === 'PATCH') Object.assign(quirks, JSON.parse(body));
    return [200, seen];
  }
  seen.push({ method, host: headers.host, path: pathname, authorization: headers.authorization });
  if (quirks.busy-- > 0) return [429, {}, { 'retry-after': '0' }];
  if (method === 'GET' && quirks.redirect) return [307, {}, { location: quirks.redirect + pathname }];
  const allowed = ['Bearer tok_0123456789', `Basic ${btoa('dev:pass-word-1')}`];
  if (!allowed.includes(headers.authorization) && searchParams.get('api_key') !== 'tok_0123456789')
    return [401, { message: 'bad token' }, { 'www-authenticate': 'Basic realm="api"' }];
  if (quirks.refuses?.includes(method)) return [405, {}];

  const [, name, id] = pathname.split('/');
  const item = store.get(pathname);
  if (name === 'files') {
    if (method === 'PUT') store.set(pathname, [body, { 'content-type': headers['content-type'] ?? 'text/plain' }]);
    if (method === 'DELETE') store.delete(pathname);
    return method !== 'GET' ? [204, Buffer.alloc(0)] : item ? [200, ...item] : [404, {}];
  }

  const show = (value) => (quirks.wraps ? { data: value } : value);
  const save = (value) => {
    store.set(`/${name}/${value.id}`, { ...value, updated_at: String(process.hrtime.bigint()) });
    return [200, show(store.get(`/${name}/${value.id}`))];
  };
  const given = body.length > 0 ? JSON.parse(body) : {};
  if (!id && method === 'POST')
    return save({ ...given, id: ++lastId, ...(quirks.dates && { created_at: new Date() }) });
  if (!id) {
    const keys = [...store.keys()].filter((key) => key.startsWith(`/${name}/`));
    if (method === 'DELETE') for (const key of keys) store.delete(key);
    const [from, size] = [Number(searchParams.get('from')), Number(searchParams.get('size') ?? 2)];
    const link = from + size < keys.length ? { link: `</${name}?from=${from + size}>; rel="next"` } : {};
    return [200, keys.slice(from, from + size).map((key) => store.get(key)), link];
  }
  if (!item) return [404, { message: 'not found' }];
  if (method === 'PUT' || method === 'PATCH') return save({ ...(method === 'PATCH' && item), ...given, id: item.id });
  if (method === 'DELETE') store.delete(pathname);
  return [200, show(item)];
}

http
  .createServer(async (request, response) => {
    const url = new URL(request.url, 'http://localhost');
    const [status, value, headers] = answer(request, url, await buffer(request));
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(Buffer.isBuffer(value) ? value : JSON.stringify(value));
  })
  .listen(Number(process.argv[2]), '127.0.0.1');
