package fleet

import "time"

// queue is a controller's work queue. It holds a name once however often it is
// added, and keeps only the earliest wake for each.
type queue struct {
	*timeline
	names  []string
	queued map[string]bool
	wakes  map[string]time.Time
}

func newQueue(l *timeline) *queue {
	return &queue{timeline: l, queued: map[string]bool{}, wakes: map[string]time.Time{}}
}

func (q *queue) add(name string) {
	if !q.queued[name] {
		q.queued[name], q.names = true, append(q.names, name)
	}
}

func (q *queue) addAfter(name string, wait time.Duration) {
	at := q.now.Add(wait)
	if earlier, ok := q.wakes[name]; ok && !earlier.After(at) {
		return
	}
	q.wakes[name] = at
	q.after(wait, func() {
		if q.wakes[name].Equal(at) {
			delete(q.wakes, name)
			q.add(name)
		}
	})
}

func (q *queue) pop() (name string) {
	name, q.names = q.names[0], q.names[1:]
	delete(q.queued, name)
	return name
}
