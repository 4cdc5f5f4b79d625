// Set-up on machines unlike this one. Each test runs a copy of the scripts with a PATH, a home and
// pinned addresses of its own, which lead to stand-ins on this machine.
const { execFile, execFileSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const { createServer } = require('node:http');
const { tmpdir } = require('node:os');
const { dirname, join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { ensureChromium, onPath } = require('../../scripts/lib/chromium.cjs');

const checkout = join(__dirname, '../..');
const SYSTEM = `${process.platform}-${process.arch}`;

let machine;
const at = (...parts) => join(machine, ...parts);
const cached = (...parts) => at('home/.cache/tfjs-wasm-kernels', ...parts);

function write(path, content, mode) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode });
}

/** A program that only notes its name and arguments, and then runs `rest`. */
const standIn = (name, rest = '') => `#!/bin/sh\necho ${name} "$@" >> "$HOME/calls"\n${rest}\n`;
const addStandIn = (name, rest) => write(at('bin', name), standIn(name, rest), 0o755);
const addReal = (name) => fs.symlinkSync(onPath([name]), at('bin', name));
const calls = () =>
  fs.existsSync(at('home/calls')) ? fs.readFileSync(at('home/calls'), 'utf8') : '';

function pinSource(source) {
  const pinned = {
    suite: 'stable',
    tarball: 'library.tar.xz',
    folder: 'top',
    repository: at('none'),
    commit: '0',
  };
  write(at('checkout/third_party/sources.json'), { library: { ...pinned, ...source } });
}

function pinMicromamba(release, content) {
  const sha256 = createHash('sha256').update(content).digest('hex');
  const files = { [SYSTEM]: { name: 'micromamba-here', sha256 } };
  write(at('checkout/scripts/lib/micromamba.json'), { release, files });
}

beforeEach(() => {
  machine = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'set-up-')));
  for (const folder of ['bin', 'home']) fs.mkdirSync(at(folder));
  fs.cpSync(join(checkout, 'scripts'), at('checkout/scripts'), { recursive: true });
  pinSource();
  pinMicromamba(pathToFileURL(at('none')).href, '');
});
afterEach(() => fs.rmSync(machine, { recursive: true }));

/** Resolves to `{ok, stdout, stderr}`. */
function node(args, env) {
  const options = { cwd: at('checkout'), env: { PATH: at('bin'), HOME: at('home'), ...env } };
  return new Promise((resolve) => {
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ ok: !error, stdout: stdout.trim(), stderr }),
    );
  });
}

const evaluate = (file, call, { before = '', env } = {}) =>
  node(
    ['--eval', `${before}; import('./scripts/lib/${file}').then((m) => console.log(m.${call}))`],
    env,
  );

const causesIn = ({ stderr }) => stderr.match(/^- .*/gm);

describe('prerequisites', () => {
  test('all that are missing are reported at once, each with an address', async () => {
    const result = await node(['scripts/test.mjs'], { CHROMIUM_PATH: at('none') });
    expect(result.ok).toBe(false);
    expect(causesIn(result)).toEqual(
      [
        /no micromamba, mamba or conda/,
        /git .* sources of library/,
        /CHROMIUM_PATH/,
        /git .* tests/,
      ].map((cause) => expect.stringMatching(cause)),
    );
    for (const entry of result.stderr.split(/^- /m).slice(1)) expect(entry).toContain('https://');
  });

  test('nothing is installed while one is missing', async () => {
    addStandIn('micromamba');
    const result = await evaluate('environments.mjs', 'setUp()');
    expect(causesIn(result)).toEqual([expect.stringContaining('git is not on PATH')]);
    expect(calls()).toBe('');
  });

  const pretend = (object, name, value) =>
    `Object.defineProperty(${object}, '${name}', { value: ${value} })`;

  test('ARM Linux is told of its missing compiler before anything is fetched', async () => {
    fs.cpSync(join(checkout, 'scripts'), at('checkout/scripts'), { recursive: true });
    ['git', 'conda', 'curl'].forEach((name) => addStandIn(name));
    const before = [
      pretend('process', 'platform', "'linux'"),
      pretend('process', 'arch', "'arm64'"),
    ];
    const result = await evaluate('environments.mjs', 'setUp()', { before: before.join(';') });
    expect(causesIn(result)).toEqual([expect.stringContaining('no toolchain for linux-arm64')]);
    expect(result.stderr).toMatch(/no Emscripten.*npm pack/);
    expect(calls()).toBe('');
  });

  test.each([
    ['Windows', { before: pretend('process', 'platform', "'win32'") }, /win32[^]*WSL/],
    ['an old Node', { before: pretend('process.versions', 'node', "'18.0.0'") }, /Node 18/],
    [
      'a full disk',
      { before: pretend("require('fs')", 'statfsSync', '() => ({ bavail: 1e6, bsize: 1e3 })') },
      /1\.0 GB free/,
    ],
    ['a cache that is no folder', { env: { XDG_CACHE_HOME: __filename } }, /cannot be written/],
    [
      'a folder without the sources',
      { env: { TFJS_WASM_SOURCES: __dirname } },
      /lacks the sources/,
    ],
  ])('%s is named', async (_, options, message) => {
    ['git', 'conda'].forEach((name) => addStandIn(name));
    const result = await evaluate('environments.mjs', 'setUp()', options);
    expect(causesIn(result)).toHaveLength(1);
    expect(result.stderr).toMatch(message);
    expect(calls()).toBe('');
  });
});

describe('the installer', () => {
  const install = () => evaluate('environments.mjs', "environment('node20')");

  test.each([
    [['micromamba', 'mamba', 'conda'], /^micromamba create .*--root-prefix/],
    [['mamba', 'conda'], /^mamba create --yes --quiet --prefix/],
    [['conda'], /^conda create --yes --quiet --prefix/],
  ])('of %j, the first installs from conda-forge alone, once', async (names, call) => {
    names.forEach((name) => addStandIn(name));
    const { stdout: prefix } = await install();
    await install();
    expect(calls()).toMatch(call);
    expect(calls().split(`--prefix ${prefix} `).slice(1)).toEqual([
      '--override-channels --channel conda-forge nodejs=20\n',
    ]);
  });

  test('an install that failed is tried again', async () => {
    addStandIn('conda', 'exit 1');
    expect(await install()).toMatchObject({ ok: false, stderr: expect.stringMatching(/in reach/) });
    addStandIn('conda');
    expect(await install()).toMatchObject({ ok: true });
    expect(calls().match(/^conda create/gm)).toHaveLength(2);
  });

  describe('with none', () => {
    const PROGRAM = standIn('fetched');
    let server, served, requests;
    beforeEach(async () => {
      requests = [];
      // Like a release on GitHub, it redirects to the file.
      server = createServer(({ url }, response) => {
        requests.push(url);
        if (url !== '/file') response.writeHead(302, { Location: '/file' }).end();
        else response.writeHead(served ? 200 : 404).end(served);
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      pinMicromamba(`http://127.0.0.1:${server.address().port}/1.0`, PROGRAM);
      addReal('curl');
    });
    afterEach(() => server.close());

    test('micromamba is fetched once, and used', async () => {
      served = PROGRAM;
      await install();
      await evaluate('environments.mjs', "environment('binaryen')");
      expect(requests).toEqual(['/1.0/micromamba-here', '/file']);
      expect(calls().match(/^fetched create .*--root-prefix/gm)).toHaveLength(2);
    });

    test.each([
      ['has another checksum', `${PROGRAM} `, /has the SHA-256/],
      ['is not there', undefined, /curl failed/],
    ])('a file that %s is neither run nor kept', async (_, content, cause) => {
      served = content;
      const { ok, stderr } = await install();
      expect([ok, calls(), fs.readdirSync(cached('micromamba-1.0'))]).toEqual([false, '', []]);
      expect(stderr).toMatch(cause);
      expect(stderr).toContain('https://mamba.readthedocs.io');
    });
  });
});

describe('the sources', () => {
  const fetchSources = () => evaluate('sources.mjs', 'sourcesFolder()');
  const tar = (...args) => execFileSync('tar', args, { encoding: 'utf8' });

  /** Returns the first of two commits. */
  function makeRepository() {
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@localhost'];
    const git = (...args) =>
      execFileSync('git', [...identity, ...args], { cwd: at('library'), stdio: 'pipe' });
    const commits = ['pinned', 'later'].map((text) => {
      write(at('library/include/library.h'), text);
      git('init');
      git('add', '.');
      git('commit', '--no-gpg-sign', '-m', text);
      return String(git('rev-parse', 'HEAD')).trim();
    });
    return commits[0];
  }

  let commit, repository;
  beforeEach(() => {
    [commit, repository] = [makeRepository(), pathToFileURL(at('library')).href];
    pinSource({ repository, commit });
    addReal('git');
  });

  test.each([
    ['no apt', 'top', undefined],
    ["Ubuntu's apt", '', 'echo file:/none/ubuntu/'],
    ['a Debian mirror that fails', 'top', '[ "$1" = indextargets ] && echo file:/none/debian/'],
  ])('with %s, they come from git at the pinned commit, once', async (_, folder, apt) => {
    pinSource({ repository, commit, folder });
    if (apt) addStandIn('apt-get', apt);
    expect(await fetchSources()).toMatchObject({ ok: true, stdout: cached('sources') });
    const archive = `library-${commit}.tar`;
    expect(fs.readdirSync(cached('sources'))).toEqual([archive]);
    expect(tar('-xOf', cached('sources', archive), join(folder, 'include/library.h'))).toBe(
      'pinned',
    );
    fs.rmSync(at('library'), { recursive: true });
    expect(await fetchSources()).toMatchObject({ ok: true, stderr: '' });
  });

  // Set-up takes apt for Debian's only where it finds Debian's keys.
  const onDebian = fs.existsSync('/usr/share/keyrings/debian-archive-keyring.gpg')
    ? test
    : test.skip;

  onDebian('each comes from its own suite, or from git if the suite has moved on', async () => {
    const from = (suite, tarball) => ({ suite, tarball, folder: '', repository, commit });
    write(at('checkout/third_party/sources.json'), {
      first: from('stable', 'first-stable.tar.xz'),
      second: from('testing', 'second-testing.tar.xz'),
      third: from('testing', 'third-replaced.tar.xz'),
    });
    // It names each tarball after the suite in its source list.
    addStandIn(
      'apt-get',
      `[ "$1" = indextargets ] && echo file:/none/debian/ && exit
      read -r _ _ _ suite _ < list
      for name; do case $name in first|second|third) : > "$name-$suite.tar.xz";; esac; done`,
    );
    expect(await fetchSources()).toMatchObject({ ok: true });
    expect(fs.readdirSync(cached('sources')).sort()).toEqual([
      'first-stable.tar.xz',
      'second-testing.tar.xz',
      `third-${commit}.tar`,
    ]);
  });

  test('a repository without the commit stops set-up before the toolchain', async () => {
    pinSource({ repository, commit: '1'.repeat(40) });
    addStandIn('micromamba');
    const { ok, stderr } = await evaluate('environments.mjs', 'setUp()');
    expect([ok, calls(), fs.readdirSync(cached('sources'))]).toEqual([false, '', []]);
    expect(stderr).toMatch(/TFJS_WASM_SOURCES:\s+https:.*library\.tar\.xz/);
  });
});

describe('Chromium', () => {
  const asUser = { before: 'process.getuid = () => 501' };

  test("it is found among a user's applications, as on macOS", async () => {
    const program = 'Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
    write(at('home', program), standIn('chrome'), 0o755);
    expect((await evaluate('chromium.cjs', 'ensureChromium()', asUser)).stdout).toMatch(/\.app\//);
  });

  // A Mac's own browser would be found.
  const onLinux = process.platform === 'linux' ? test : test.skip;

  const asRootOn = (system) => ({
    before: `process.getuid = () => 0;
      const fs = require('fs'), { readFileSync } = fs;
      fs.readFileSync = (path, ...rest) =>
        path === '/etc/os-release' ? 'ID=${system}' : readFileSync(path, ...rest)`,
  });
  const ensure = (options) => evaluate('chromium.cjs', 'ensureChromium()', options);
  const SNAP_STUB = 'echo It needs a snap >&2; exit 1';

  function addAptThatInstalls(rest) {
    write(at('packaged'), standIn('chromium', rest), 0o755);
    addReal('cp');
    addStandIn(
      'apt-get',
      `case "$*" in *install*) cp ${at('packaged')} ${at('bin/chromium')};; esac`,
    );
  }

  onLinux('root gets it from apt, and others are told how to get it without root', async () => {
    addAptThatInstalls();
    expect((await ensure(asUser)).stderr).toMatch(/without root/);
    expect(calls()).toBe('');
    expect((await ensure(asRootOn('debian'))).stdout).toBe(at('bin/chromium'));
  });

  onLinux("Ubuntu's apt is not asked, and another's stub is not taken for a browser", async () => {
    addAptThatInstalls(SNAP_STUB);
    expect((await ensure(asRootOn('ubuntu'))).stderr).toMatch(/On Ubuntu.*stub.*CHROMIUM_PATH/);
    expect(calls()).toBe('');
    expect((await ensure(asRootOn('other'))).stderr).toMatch(/Error: apt's chromium is no browser/);
  });

  onLinux('one that does not run is named, or passed over for one that does', async () => {
    addStandIn('chromium-browser', SNAP_STUB);
    const fault = `${at('bin/chromium-browser')}, which does not run (It needs a snap)`;
    expect((await ensure(asUser)).stderr).toContain(`only ${fault}`);
    addStandIn('google-chrome');
    expect((await ensure(asUser)).stdout).toBe(at('bin/google-chrome'));
    const env = { CHROMIUM_PATH: at('bin/chromium-browser') };
    expect((await ensure({ ...asUser, env })).stderr).toContain(`CHROMIUM_PATH is ${fault}`);
  });

  test.each([
    [
      'No usable sandbox!',
      { ok: true, stderr: expect.stringMatching(/runs without one/) },
      [true, false],
    ],
    ['Something else', { ok: false, stderr: expect.stringMatching(/Something else/) }, [true]],
  ])(
    'it gives up its sandbox only where it has none: %s',
    async (complaint, outcome, sandboxed) => {
      const browser = `case "$*" in
      *--version*|*--no-sandbox*) PATH='${process.env.PATH}' exec '${ensureChromium()}' "$@";;
      *) echo '${complaint}' >&2; exit 1;; esac`;
      addStandIn('chromium', browser);
      const script = `${asUser.before};
      require('./scripts/lib/chromium.cjs').launchChromium().then((browser) => browser.close())`;
      const env = { NODE_PATH: join(checkout, 'node_modules') };
      expect(await node(['--eval', script], env)).toMatchObject(outcome);
      const launches = calls().match(/^chromium .*--headless.*/gm);
      expect(launches.map((line) => !line.includes('--no-sandbox'))).toEqual(sandboxed);
    },
  );
});
