/* global self, caches, fetch, Headers, Response, siteFiles */
// The build puts `siteFiles` before this. Scans never pass through the cache: it holds those files alone.
const cacheName = `tomokit ${self.registration.scope}`;

async function keepSite() {
  await caches.delete(cacheName);
  await (await caches.open(cacheName)).addAll(siteFiles);
  await self.skipWaiting();
}

async function isolated(request) {
  const response = await fetch(request).catch(() =>
    caches.match(request, { cacheName, ignoreSearch: true, ignoreVary: true }),
  );
  if (!response || response.status === 0) return response ?? Response.error();
  const headers = new Headers(response.headers);
  headers.set('Cross-Origin-Opener-Policy', 'same-origin');
  headers.set('Cross-Origin-Embedder-Policy', 'require-corp');
  return new Response(response.body, { status: response.status, headers });
}

self.addEventListener('install', (event) => event.waitUntil(keepSite()));
self.addEventListener('activate', (event) => event.waitUntil(self.clients.claim()));
self.addEventListener('fetch', (event) => event.respondWith(isolated(event.request)));
