// Numbers as people read them.
/* exported formatCount, formatSize, formatTime, formatPercent, formatReading,
   timeTicks, sizeTicks */

const SIZE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
const TIME_UNITS = ['ns', 'µs', 'ms', 's'];

function formatCount(count) {
    return count.toLocaleString('en-US');
}

// With a step, shows just enough digits to tell values that far apart.
function formatScaled(value, units, base, step) {
    let unit = 0;
    while (Math.abs(value) >= base ** (unit + 1) && unit + 1 < units.length) {
        unit++;
    }
    const scale = base ** unit;
    const precision = step || Math.abs(value) / 100 || 1;
    const digits = unit === 0 ? 0 : Math.max(0, Math.ceil(Math.log10(scale / precision) - 1e-9));
    return `${(value / scale).toFixed(Math.min(digits, 12))} ${units[unit]}`;
}

function formatSize(bytes, step) {
    return formatScaled(bytes, SIZE_UNITS, 1024, step);
}

function formatTime(nanoseconds, step) {
    return formatScaled(nanoseconds, TIME_UNITS, 1000, step);
}

function formatPercent(fraction) {
    return fraction > 0 && fraction < 0.001 ? '<0.1%' : `${(100 * fraction).toFixed(1)}%`;
}

function formatReading(value, unit) {
    if (unit === 'B' || unit === 'bytes') {
        return formatSize(value);
    }
    return `${formatCount(Number(value.toPrecision(4)))} ${unit || ''}`;
}

function ticksEvery(step, low, high, format) {
    const ticks = [];
    for (let value = Math.ceil(low / step) * step; value <= high && ticks.length < 50;
        value += step) {
        ticks.push({value, label: format(value, step)});
    }
    return ticks;
}

function timeTicks(low, high, most) {
    const least = Math.max(1, (high - low) / most);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map(factor => factor * decade).find(size => size >= least);
    return ticksEvery(step, low, high, formatTime);
}

// Far into a file and close up, an offset in bytes is shorter and more use than in a larger unit.
function sizeTicks(low, high, most) {
    const step = 2 ** Math.ceil(Math.log2(Math.max(1, (high - low) / most)));
    return ticksEvery(step, low, high, high / step > 1000 ? formatCount : formatSize);
}
