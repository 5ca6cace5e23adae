#!/bin/sh
exec beanstalkd -l 127.0.0.1 -p 18080 -b data -s 65536
