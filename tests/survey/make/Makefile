# make deletes a target whose recipe a signal has cut short.
data/target:
	echo one >$@; echo two >>$@
