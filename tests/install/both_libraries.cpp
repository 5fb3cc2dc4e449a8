// Runs drop_in.cpp in one process with kiln and with oneDNN: it is compiled once for each, with
// its main renamed.
int with_kiln();
int with_onednn();

int main() {
    with_kiln();
    return with_onednn();
}
