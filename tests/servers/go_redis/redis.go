package main

import (
	"fmt"
	"net/textproto"
)

// pop takes the next job, or returns "" if none comes within a second.
func pop(redis *textproto.Conn) (string, error) {
	if err := redis.PrintfLine("BLPOP jobs 1"); err != nil {
		return "", err
	}
	line, err := redis.ReadLine()
	if err != nil || line == "*-1" {
		return "", err
	}
	if line != "*2" {
		return "", fmt.Errorf("redis answered %q", line)
	}
	// The list's name and then the job, each after its length.
	for range 4 {
		if line, err = redis.ReadLine(); err != nil {
			return "", err
		}
	}
	return line, nil
}
