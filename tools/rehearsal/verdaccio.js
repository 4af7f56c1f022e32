// The process of `startRegistry`. It sends its port.
import { runServer } from 'verdaccio';

process.once('disconnect', () => process.exit());
const server = await runServer(JSON.parse(process.argv[2]));
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
