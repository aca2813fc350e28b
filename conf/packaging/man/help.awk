# Turns a --help text into roff. It has a usage line, prose, and indented blocks under headings such
# as "Options:" and "Example:". A program's text becomes sections, and with verb=1 only paragraphs.

function escaped(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	while (sub(/`/, "\\fB", text))
		sub(/`/, "\\fR", text)
	return "\\&" text
}

function section(name) {
	print verb ? ".PP" : ".SH " toupper(name)
}

function end_example() {
	if (in_example)
		print ".EE" (verb ? "\n.RE" : "")
	in_example = 0
}

sub(/^Usage: /, "") {
	section("Synopsis")
	print ".B " escaped($0)
	section("Description")
	next
}

/^$/ {
	end_example()
	after_gap = 1
	next
}

/^Examples?:$/ {
	section(substr($0, 1, length($0) - 1))
	print (verb ? $0 "\n.RS\n" : "") ".EX"
	in_example = 1
	next
}

/^[A-Z][a-z]*:$/ {
	if (!verb)
		section(substr($0, 1, length($0) - 1))
	next
}

in_example {
	print escaped(substr($0, 3))
	next
}

# The page says once that every verb has these.
verb && /^  --(help|json) / { next }

sub(/^  /, "") && !/^ / {
	split($0, columns, /  +/)
	print ".TP\n.B " escaped(columns[1])
	$0 = substr($0, length(columns[1]) + 1)
	after_gap = 0
}

sub(/^ */, "") && $0 != "" {
	print (after_gap && NR > 3 ? ".PP\n" : "") escaped($0)
	after_gap = 0
}

END { end_example() }
