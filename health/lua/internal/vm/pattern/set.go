package pattern

// byteSet has a bit for each byte value.
type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c>>6]&(1<<(c&63)) != 0 }

func (s byteSet) union(t byteSet) byteSet {
	return byteSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

func (s byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

// span returns the bytes from first to last, both included.
func span(first, last byte) (s byteSet) {
	for i := range s {
		low, high := max(int(first)-64*i, 0), min(int(last)-64*i, 63)
		if low <= high {
			s[i] = ^uint64(0) >> (63 - high + low) << low
		}
	}
	return s
}

// classes has the first and the last byte of each range of a class.
var classes = map[byte]string{
	'a': "azAZ",
	'c': "\x00\x1f\x7f\x7f",
	'd': "09",
	'l': "az",
	'p': "!/:@[`{~",
	's': "\t\r  ",
	'u': "AZ",
	'w': "09azAZ",
	'x': "09afAF",
	'z': "\x00\x00",
}

// class returns the bytes that a percent sign followed by name matches. A capital
// letter names the complement of its class.
func class(name byte) (s byteSet) {
	const lowerCase = 'a' - 'A'
	ranges, ok := classes[name|lowerCase]
	if !ok {
		return span(name, name)
	}
	for ; ranges != ""; ranges = ranges[2:] {
		s = s.union(span(ranges[0], ranges[1]))
	}
	if name < 'a' {
		return s.complement()
	}
	return s
}

// parseSet reads a set in brackets. The width is 0 if it is never closed.
//
// A dash joins whatever members are beside it, and the range is empty unless
// both are plain bytes: [%w-_] matches nothing.
func parseSet(source string) (set byteSet, width int) {
	first := 1
	negated := len(source) > 1 && source[1] == '^'
	if negated {
		first++
	}
	var (
		last        byteSet // the latest member, which a dash may yet take
		from        byte
		plain, dash bool
	)
	for i := first; i < len(source); i++ {
		c := source[i]
		member, isPlain := span(c, c), true
		switch {
		case c == ']' && i > first:
			if set = set.union(last); dash {
				set = set.union(span('-', '-'))
			}
			if negated {
				set = set.complement()
			}
			return set, i + 1
		case c == '-' && i > first:
			dash = true
			continue
		case c == '%' && i+1 < len(source):
			i++
			member, isPlain = class(source[i]), false
		}
		switch {
		case !dash:
			set, last, from, plain = set.union(last), member, c, isPlain
		case plain && isPlain:
			last, plain = span(from, c), false
		default:
			last, plain = byteSet{}, false
		}
		dash = false
	}
	return byteSet{}, 0
}
