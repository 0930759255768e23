// A file's reads and loads, as boxes of time and offset. parts.h says what a mark is.
/* global formatCount, formatSize, formatTime, paint */
/* exported decodeMarks, marksInSight, drawMarks, markNear, markBox, describeMark */

const MARK_FIELDS = 11;
const MARK = {
    LOADS: 1, ESTIMATED: 2, OTHER_OBJECTS: 4, OTHER_STRUCTURES: 8, OTHER_STACKS: 16, REQUESTS: 32,
};

function decodeMarks(file, names) {
    const marks = [];
    for (let at = 0, time = 0; at < file.marks.length; at += MARK_FIELDS) {
        const [elapsed, span, low, extent, count, bytes, phase, structure, object, site,
            flags] = file.marks.slice(at, at + MARK_FIELDS);
        time += elapsed;
        marks.push({
            start: time, end: time + span, low, high: low + extent, count, bytes, flags,
            phase: names[phase], structure: names[structure], object: names[object],
            site: names[site], caller: names[file.callers[marks.length]],
            duration: file.durations[marks.length],
            // A read that was cut at structures has all its bytes in its first mark.
            weight: count > 1 ? bytes : extent,
        });
    }
    return marks;
}

// A mark keeps a least size, so that a read of eight bytes in a terabyte can be seen and hovered.
function markBox(mark, time, offset, least) {
    const FAR = 1e5;
    const edges = (from, to) => {
        const spare = Math.max(0, least - (to - from)) / 2;
        return [Math.max(from - spare, -FAR), Math.min(to + spare, FAR)];
    };
    const [left, right] = edges(time.pixelOf(mark.start), time.pixelOf(mark.end));
    const [top, bottom] = edges(offset.pixelOf(mark.high), offset.pixelOf(mark.low));
    return {left, right, top, bottom};
}

function marksInSight(marks, time, offset) {
    return marks.filter(mark => mark.end >= time.low && mark.start <= time.high &&
        mark.high >= offset.low && mark.low <= offset.high);
}

// The rarest series is drawn last, so that it is not buried. Returns what it drew, bottom first.
function drawMarks(context, marks, time, offset, colourOf) {
    const visible = marksInSight(marks, time, offset);
    const least = visible.length > 20000 ? 2 : visible.length > 1000 ? 3 : 5;
    const layers = new Map();
    for (const mark of visible) {
        const series = colourOf(mark);
        if (!layers.has(series)) {
            layers.set(series, []);
        }
        layers.get(series).push(mark);
    }
    const ordered = [...layers].sort((a, b) => b[1].length - a[1].length);
    for (const [series, layer] of ordered) {
        context.fillStyle = paint(series);
        for (const mark of layer) {
            const box = markBox(mark, time, offset, least);
            context.fillRect(box.left, box.top, box.right - box.left, box.bottom - box.top);
        }
    }
    return ordered.flatMap(([, layer]) => layer);
}

function markNear(drawn, time, offset, at, reach) {
    let nearest = null;
    let least = reach * reach;
    for (const mark of drawn) {
        const across = Math.max(time.pixelOf(mark.start) - at.x, at.x - time.pixelOf(mark.end), 0);
        const down = Math.max(offset.pixelOf(mark.high) - at.y, at.y - offset.pixelOf(mark.low), 0);
        if (across * across + down * down <= least) {
            least = across * across + down * down;
            nearest = mark;
        }
    }
    return nearest;
}

function describeMark(mark) {
    const kind = mark.flags & MARK.LOADS ? 'load' : mark.flags & MARK.REQUESTS ? 'request' : 'read';
    const among = (name, flag) => name && (mark.flags & flag ? `${name}, and others` : name);
    const counted = `${formatCount(mark.count)} ${kind}${mark.count === 1 ? '' : 's'}`;
    const title =
        mark.count ? `${counted}, ${formatSize(mark.bytes)}` : `Further bytes of a ${kind}`;
    const bytes = mark.high > mark.low ?
        `${formatCount(mark.low)} to ${formatCount(mark.high - 1)}` :
        `none, at ${formatCount(mark.low)}`;
    const several = mark.count > 1;
    const lasting = several && mark.end > mark.start ?
        `, over ${formatTime(mark.end - mark.start)}` : '';
    return [mark.flags & MARK.ESTIMATED ? `${title} (estimated)` : title, [
        ['object', among(mark.object, MARK.OTHER_OBJECTS)],
        ['structure', among(mark.structure, MARK.OTHER_STRUCTURES)],
        ['caller', among(mark.caller, MARK.OTHER_STACKS)],
        ['duration', mark.duration && formatTime(mark.duration) + (several ? ' in all' : '')],
        ['site', mark.site !== mark.caller && among(mark.site, MARK.OTHER_STACKS)],
        ['phase', mark.phase],
        ['bytes', bytes],
        ['time', formatTime(mark.start, 1000) + lasting],
    ]];
}
