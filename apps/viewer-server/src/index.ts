export { openFolder } from './folder.js';
export { serveViewer, usualPort } from './server.js';
