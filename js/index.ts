import './kernels/index.js';

export { BackendWasm } from './backend/backend.js';
export { getBuildInfo, getThreadsCount, setThreadsCount } from './backend/register.js';
