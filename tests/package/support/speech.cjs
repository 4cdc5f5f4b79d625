// A sound that a detector of voices takes for speech.
const RATE = 16000;

/** The first three formants of some vowels, in Hz. */
const VOWELS = [
  [730, 1090, 2440],
  [270, 2290, 3010],
  [570, 840, 2410],
  [530, 1840, 2480],
];

/** The weight of a harmonic under a vowel's resonances. */
const gainOf = (frequency, formants) =>
  formants.reduce((sum, formant, i) => sum + 0.5 ** i / (1 + ((frequency - formant) / 70) ** 2), 0);

/** At 16 kHz: a second of faint noise, two of syllables on a wavering pitch, and two of the noise. */
function speech() {
  let phase = 0;
  return Array.from({ length: 5 * RATE }, (_, i) => {
    const [time, noise] = [i / RATE - 1, 0.002 * Math.sin(i * i)];
    if (time < 0 || time >= 2) return noise;
    const pitch = 130 - 15 * time + 20 * Math.sin(9 * time);
    phase += (2 * Math.PI * pitch) / RATE;
    const formants = VOWELS[Math.floor(4 * time) % VOWELS.length];
    let voice = 0;
    for (let k = 1; k * pitch < 4000; k++)
      voice += gainOf(k * pitch, formants) * Math.sin(k * phase);
    return noise + 0.15 * voice * Math.abs(Math.sin(4 * Math.PI * time));
  });
}

module.exports = { speech };
