import { render } from 'preact';

render(<h1>tomokit viewer</h1>, document.body);
