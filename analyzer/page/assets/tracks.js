// The rows that share the chart's clock: phases, inference stages, kernels and counters.
/* global formatCount, formatReading, formatTime, paint, themeColour */
/* exported SpanRow, rowsOf */

const LANE_HEIGHT = 20;

class SpanRow {
    constructor(label, group, numbers, names, colourOf) {
        this.label = label;
        this.group = group;
        this.height = LANE_HEIGHT;
        this.colourOf = colourOf;
        this.spans = [];
        for (let at = 0; at < numbers.length; at += 5) {
            const [start, duration, name, detail, count] = numbers.slice(at, at + 5);
            this.spans.push({start, end: start + duration, name: names[name],
                detail: names[detail], count, lane: 0});
        }
    }

    // Processes may be in different phases at once. Those in the same one share a span.
    spreadOverLanes() {
        const MOST_LANES = 6;
        const latest = [];
        const byName = new Map();
        this.spans = this.spans.filter(span => {
            const open = byName.get(span.name);
            if (open && open.end > span.start) {
                open.end = Math.max(open.end, span.end);
                return false;
            }
            return byName.set(span.name, span);
        });
        for (const span of this.spans) {
            const free = latest.findIndex(end => end <= span.start);
            span.lane = free >= 0 ? free : Math.min(latest.length, MOST_LANES - 1);
            latest[span.lane] = Math.max(latest[span.lane] || 0, span.end);
        }
        this.height = Math.max(latest.length, 1) * LANE_HEIGHT;
    }

    draw(context, time, top) {
        const colours = new Map();
        const labelEnds = [];
        const text = themeColour('text');
        context.textAlign = 'left';
        for (const span of this.spans.filter(s => s.end >= time.low && s.start <= time.high)) {
            const left = time.pixelOf(Math.max(span.start, time.low));
            const width = Math.max(time.pixelOf(Math.min(span.end, time.high)) - left - 1, 1);
            const y = top + span.lane * LANE_HEIGHT;
            const colour = this.colourOf(span.name);
            colours.set(colour, colours.get(colour) || paint(colour));
            context.fillStyle = colours.get(colour);
            context.globalAlpha = width > 8 ? 0.3 : 1;
            context.fillRect(left, y + 2, width, LANE_HEIGHT - 4);
            context.globalAlpha = 1;
            context.fillRect(left, y + LANE_HEIGHT - 4, width, 2);
            const needed = width > 20 ? context.measureText(span.name).width + 8 : Infinity;
            if (needed < width && !(left < labelEnds[span.lane])) {
                context.fillStyle = text;
                context.fillText(span.name, left + 4, y + LANE_HEIGHT / 2);
                labelEnds[span.lane] = left + needed;
            }
        }
    }

    describe(time, {x, y}) {
        const [from, to] = [time.valueAt(x - 2), time.valueAt(x + 2)];
        const lane = Math.floor((y - this.top) / LANE_HEIGHT);
        const span =
            this.spans.filter(s => s.lane === lane && s.end >= from && s.start <= to).pop();
        return span && [span.name, [
            ['track', this.group],
            ['request', span.detail],
            ['start', formatTime(span.start, 1000)],
            ['duration', formatTime(span.end - span.start)],
            ['merged with', span.count > 1 && `${formatCount(span.count - 1)} more`],
        ]];
    }
}

class CounterRow {
    constructor(counter, names, named) {
        this.metric = names[counter.metric];
        this.device = names[counter.device];
        this.label = named ? `${this.device} ${this.metric}` : this.metric;
        this.unit = counter.unit;
        this.height = 28;
        this.points = [];
        for (let at = 0; at < counter.points.length; at += 2) {
            this.points.push({time: counter.points[at], value: counter.points[at + 1]});
        }
        this.peak = this.points.reduce((peak, point) => Math.max(peak, point.value), 0);
    }

    // A value holds until the next; null starts a time without readings.
    draw(context, time, top) {
        const within = value => time.pixelOf(Math.min(Math.max(value, time.low), time.high));
        context.fillStyle = themeColour('track');
        this.points.forEach((point, index) => {
            const next = this.points[index + 1];
            const left = Math.round(within(point.time));
            const width = Math.round(within(next ? next.time : time.high)) - left;
            if (point.value !== null && width > 0) {
                const height = Math.max(1, (this.height - 4) * point.value / (this.peak || 1));
                context.globalAlpha = 0.3;
                context.fillRect(left, top + this.height - 2 - height, width, height);
                context.globalAlpha = 1;
                context.fillRect(left, top + this.height - 2 - height, width, 1.5);
            }
        });
    }

    describe(time, {x}) {
        const point = this.points.filter(p => p.time <= time.valueAt(x)).pop();
        return point && point.value !== null && [
            `${this.metric}: ${formatReading(point.value, this.unit)}`, [
                ['device', this.device],
                ['peak', formatReading(this.peak, this.unit)],
                ['time', formatTime(point.time, 1000)],
            ]];
    }
}

function rowsOf(run, names) {
    const severalDevices = new Set(run.counters.map(counter => counter.device)).size > 1;
    return [
        ...run.tracks.map(track =>
            new SpanRow(names[track.name], track.group, track.spans, names, () => 'var(--track)')),
        ...run.counters.map(counter => new CounterRow(counter, names, severalDevices)),
    ];
}
