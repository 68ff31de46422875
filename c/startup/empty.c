/* What `startup/c` and `startup/musl` start. */
int main(void)
{
    return 0;
}
