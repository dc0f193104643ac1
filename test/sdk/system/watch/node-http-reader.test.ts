import { expect, it } from 'vitest';
import { HttpReader } from '../../../../sdk/system/watch/node/http-reader.ts';

const DECOY = 'DELETE /decoy HTTP/1.1\r\n\r\n';
const STREAM = Buffer.from(
  `PUT /upload HTTP/1.1\r\nContent-Length: ${DECOY.length}\r\n\r\n${DECOY}` +
    'POST /batch HTTP/1.1\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n4\r\n["é\r\n' +
    '2;note\r\n"]\r\n0\r\nTrailer: x\r\n\r\nDELETE /last HTTP/1.1\r\nX-A: 1\r\nx-a: 2\r\n\r\n',
);

it('finds the same requests in writes of any size', () => {
  for (let size = 1; size <= STREAM.length; size++) {
    const reader = new HttpReader();
    const requests = [];
    for (let at = 0; at < STREAM.length; at += size) requests.push(...reader.read([STREAM.subarray(at, at + size)]));
    expect(requests).toMatchObject([
      { target: '/upload', body: undefined },
      { target: '/batch', body: '["é"]' },
      { target: '/last', body: '', headers: { 'x-a': '1, 2' } },
    ]);
  }
});

it('gives a DELETE with its head, before a server can act on it', () => {
  const head = Buffer.from('DELETE /a HTTP/1.1\r\nContent-Length: 9\r\n\r\n');
  expect(new HttpReader().read([head])).toMatchObject([{ method: 'DELETE', body: undefined }]);
});

it.each(['GET /chat HTTP/1.1\r\nUpgrade: websocket\r\n\r\n', 'CONNECT db:5432 HTTP/1.1\r\n\r\n\0\0\0\b'])(
  'tells when a connection carries something else: %j',
  (text) => {
    const reader = new HttpReader();
    expect(reader.read([Buffer.from(text)])).toHaveLength(1);
    expect(reader.lost).toBe(true);
  },
);
