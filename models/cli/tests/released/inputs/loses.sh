echo main 1 ok
echo t 1 ok
exit 3
